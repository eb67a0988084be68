- name: search_issues
  description: Find issues.
  inputSchema:
    type: object
    properties:
      query: {type: string}
      state: {enum: [open, closed, all]}
      limit: {type: integer, minimum: 1, maximum: 100, default: 10}
      label: {anyOf: [{type: string}, {type: "null"}]}
    required: [query]
