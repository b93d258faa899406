provider:
  replaceDeadWorkers: false
