name: shop
profile: shop
flags:
  send_anonymous_usage_stats: false
vars:
  large: 20
models:
  shop:
    +materialized: table
    staging:
      +materialized: view
      +tags: [staging]
seeds:
  shop:
    raw_customers:
      +column_types:
        zip: varchar(5)
