- name: search_issues
  description: Find issues.
  inputSchema:
    type: object
    properties:
      q: {type: string}
      state: {enum: [open, closed]}
      limit: {type: integer, minimum: 1, default: 30}
      label: {type: [string, "null"]}
    required: [q]
