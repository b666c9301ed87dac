type: record
name: Address
namespace: shop.common
doc: A place that a carrier can deliver to.
fields:
  - name: lines
    type: {type: array, items: string}
  - name: city
    type: string
  - name: postcode
    doc: Absent where the country has none.
    type: [null, string]
    default: null
  - name: country
    doc: An ISO 3166-1 alpha-2 code.
    type: string
