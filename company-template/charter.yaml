name: My Company

# An IANA zone, such as Europe/Berlin. Schedules and daily limits go by it.
timezone: UTC

# For employees whose controls.yaml doesn't say otherwise.
defaults:
  mode: automatic
