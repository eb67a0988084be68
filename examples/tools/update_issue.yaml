name: update_issue
description: Change an issue. Fields that are left out keep their values.
input_schema:
  type: object
  properties:
    key:
      type: string
      pattern: ^[A-Z]+-[0-9]+$
    assignee:
      description: A user name, or null to unassign.
      anyOf:
        - type: string
        - type: "null"
    labels:
      type: object
      additionalProperties:
        type: string
  required: [key]
