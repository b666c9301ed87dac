type: record
name: A
fields:
  - name: a
   type: int
