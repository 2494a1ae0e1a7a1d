version: 2

models:
  - name: "${name}_split"
    description: The labelled rows of $train, each marked as held out or not.

  - name: "${name}_candidate"
    description: A model fitted on the rows that are not held out. Nothing is decided by it until it passes the gate.

  - name: "${name}_metrics"
    description: One row that measures the candidate on the held-out rows. Columns that end in _low and _high are 95% intervals.
    columns:
      - name: held_out_rows
        description: Their number, or the sum of their weights.
      - name: accuracy
        description: The share that is predicted rightly.
      - name: log_loss
        description: The mean of -ln P(the actual class). Lower is better.
        data_tests: [not_null]
      - name: baseline_log_loss
        description: That of the candidate's priors alone.
      - name: brier
        description: The mean squared error of the probabilities, summed over the classes, or of two classes for one.
      - name: auc
        description: The area under the ROC curve. With more than two classes, the mean of each against the rest.
      - name: fitted_at
        description: When the candidate was fitted.

  - name: "${name}_gate"
    description: A row for each reason to refuse the candidate.

  - name: "${name}_model"
    description: The last candidate that passed the gate.

  - name: "${name}_decisions"
    description: The rows of $score, scored by ${name}_model.
    columns:
      - name: prediction
        description: The most probable class.
      - name: confidence
        description: Its probability.
