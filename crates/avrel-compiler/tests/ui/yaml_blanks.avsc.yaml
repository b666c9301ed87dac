type: record
name: R
fields:
  - name: a
    type:
  - name: b
    type:
      type: array
      items:
  - name: c
    type:
      type:
      name: Inner
      fields: []
  - name: fine
    type: [~, int]
    default:
