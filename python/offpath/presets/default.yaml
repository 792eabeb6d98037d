# The best that offpath can do, with the same settings for every scene.
clock: {ticks_per_track: 24}
preprocess:
  despike: {}
scene: {use: gmm_regions, selector: {use: bic, patience: 3}}
transitions: {use: markov, order: 2}
detectors:
  goal_filter: {particles: 256, begin: anywhere, speed: observed, lost: 4, allowance: 0.5}
alerts: {false_alarm_rate: 0.01}
