- id: schemalint
  name: schemalint
  description: Check tool schemas against what each provider takes.
  entry: schemalint check
  language: python
  additional_dependencies: ["mcp>=2.4"]  # for servers at a URL
  # One run over the config's paths, since a change to one file can affect others.
  pass_filenames: false
  files: (?i)\.(json[cl5]?|ndjson|ya?ml|py|toml)$
