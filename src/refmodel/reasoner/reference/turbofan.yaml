# An illustrative model for the built-in, simulated fleet. It describes no real engine.
# A signature says how a gas-path fault moves the sensors. A monitor says how often a test trips for each fault.
format: 2
description: Illustrative turbofan at cruise
failure_modes:
  fan:
    description: Loss of fan efficiency and flow
    prior: 0.02  # P(present on an engine's first flight)
    rate: 0.0005  # P(it begins on any later one)
    limit: 1.15  # Life ends at this multiple of the signature.
    signature: {SmFan: 11%, SmLPC: -2.6%, Wf: -2.8%, Nc: -0.12%}  # Flow loss moves the map, so a margin can rise.
    scatter:  # Fans differ in how much of the loss is efficiency and how much is flow.
      - {SmFan: -1.8%, SmLPC: -4.5%, SmHPC: 1.6%, Wf: -0.39%, T48: -0.48%, T50: -0.53%, Nc: -0.1%}
  hpc:
    description: Loss of high-pressure compressor efficiency and flow
    prior: 0.02
    rate: 0.0005
    limit: 1.15
    signature: {SmFan: -1.1%, SmLPC: -43%, SmHPC: 13%, Wf: 2.8%, T48: 2.8%, T50: 3%, Nc: 0.1%}
  hpt:
    description: High-pressure turbine erosion
    prior: 0.02
    rate: 0.0005
    limit: 1.15
    signature: {SmFan: -1.2%, SmLPC: -56%, SmHPC: 11%, Wf: 3.3%, T48: 3.7%, T50: 4%, Nc: -0.78%}
  # These move no gas-path sensor. Only their monitors can find them.
  oil_leak: {prior: 0.003}
  oil_filter_clogged: {prior: 0.003}
  bearing_spall: {prior: 0.002}
monitors:
  # System monitors report pass or fail, each in a column of its name. The built-in fleet has none of these columns.
  oil_pressure_low:
    false_alarm: 0.01
    detects: {oil_leak: 0.4, oil_filter_clogged: 0.5}
  oil_level_low:
    false_alarm: 0.01
    detects: {oil_leak: 0.7}
  oil_filter_bypass:
    false_alarm: 0.005
    detects: {oil_filter_clogged: 0.6, bearing_spall: 0.1}
  vibration_high:
    false_alarm: 0.01
    detects: {fan: 0.1, bearing_spall: 0.5}
  chip_detector:
    false_alarm: 0.002
    detects: {bearing_spall: 0.4}
    cost: 5
  # Thresholds let one flight be judged alone. Over many flights the signatures say the same better, and speak for them.
  # NAME_drift is a sensor's distance from where this engine would read if it were healthy.
  fan_margin_high:
    when: {indicator: SmFan_drift, above: 0.7}
    false_alarm: 0.01
    detects: {fan: 0.85}
  lpc_margin_low:
    when: {indicator: SmLPC_drift, below: -1.1}
    false_alarm: 0.002
    detects: {fan: 0.15, hpc: 0.9, hpt: 0.9}
  hpc_margin_high:
    when: {indicator: SmHPC_drift, above: 0.8}
    false_alarm: 0.005
    detects: {hpc: 0.8, hpt: 0.8}
  turbine_hot:
    when: {indicator: T48_drift, above: 17}
    false_alarm: 0.005
    detects: {hpc: 0.75, hpt: 0.8}
  core_speed_low:
    when: {indicator: Nc_drift, below: -25}
    false_alarm: 0.002
    detects: {fan: 0.2, hpt: 0.85}
  fuel_flow_low:
    when: {indicator: Wf_drift, below: -0.006}
    false_alarm: 0.002
    detects: {fan: 0.65}
  borescope_hpt:  # No sensor feeds this one. It is there to be suggested as the next check.
    description: Borescope inspection of the turbine blades
    false_alarm: 0.01
    detects: {hpt: 0.98}
    cost: 20
