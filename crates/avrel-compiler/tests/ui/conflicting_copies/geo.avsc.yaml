type: fixed
name: a.Geo
size: 9
