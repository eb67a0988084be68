- id: schemalint
  name: schemalint
  description: Check tool schemas against what each provider takes.
  entry: schemalint check
  language: python
  # One run over the config's paths, since a change to one file can affect others.
  pass_filenames: false
  files: (?i)\.(json|jsonl|ndjson|ya?ml|py|toml)$
