from schemalint.cli import run

run()
