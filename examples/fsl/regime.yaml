# Tells when a signal's mean has moved. The state is a fast average of the signal, and a slow one.
step: linear
d_model: 1
d_state: 2
weights:
  A: [[0.9, 0], [0, 0.995]]
  B: [[0.1], [0.005]]
  output: [[1, -1]]
states:
  steady:
    - {to: risen, when: "output[0] > 0.6"}
    - {to: fallen, when: "output[0] < -0.6"}
  risen:
    - {to: steady, when: "output[0] < 0.1"}
  fallen:
    - {to: steady, when: "output[0] > -0.1"}
