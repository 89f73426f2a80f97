# Production.
replicaCount: 2   # One for each zone.

image:
  tag: "1.4"   # Promoted by hand.

env:
  # The database.
  - name: DB_ADDR
    value: postgres:5432
  - name: MODE
    value: careful   # Do not hurry.
