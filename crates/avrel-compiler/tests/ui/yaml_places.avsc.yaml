type: record
name: Café
fields:
  - {name: é, type: strng}
  - name: b
    type: {type: enum, name: E, symbols: [TRUE]}
