# Switching vector fields with the modified BIC, as published. It labels tracks and raises no alerts.
clock: {tick: step}
classifier:
  use: vector_fields
  grid: 11
  max_fields: 3
  selector: {use: modified_bic}
  required: true
