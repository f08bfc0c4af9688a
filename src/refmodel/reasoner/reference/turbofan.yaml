# An illustrative model for the built-in, simulated fleet. It describes no real engine.
# NAME_drift is a sensor's distance from where this engine would read if it were healthy.
format: 1
description: Illustrative turbofan at cruise

failure_modes:
  fan: {prior: 0.02, description: Loss of fan efficiency and flow}
  hpc: {prior: 0.02, description: Loss of high-pressure compressor efficiency and flow}
  hpt: {prior: 0.02, description: High-pressure turbine erosion}

monitors:
  fan_margin_high:  # Flow loss moves the whole map, so a margin can rise.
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
