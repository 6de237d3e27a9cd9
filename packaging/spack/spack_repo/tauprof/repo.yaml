repo:
  namespace: tauprof
  api: v2.0
