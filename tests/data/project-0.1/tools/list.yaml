- name: old.find
  description: Finds a book.
  input_schema:
    type: object
    properties:
      link: {type: string, format: uri}
      tags: {type: array}
      $skip: {type: integer, default: 0}
- name: new.find
  description: Finds a book.
  input_schema: {type: object, properties: {at: {$ref: shared.json}}}
