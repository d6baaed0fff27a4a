name: choice
target: {matrix: {python: [bot.py:cheap, bot.py:dear]}}
cases:
  - {id: twice, input: I see a double charge, expected: billing}
  - {id: parcel, input: Where is my parcel, expected: shipping}
checks:
  - equals: "{{ expected }}"
budget: {calls: "${CALLS}"}
