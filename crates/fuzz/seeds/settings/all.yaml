grace: 1h30m
timeout: 7d
namespaces: [team-*]
protected: Application/root
ignore:
- floating-tag:clusters/*
incidents: {keep_at_most: 10, open_after: 0.5s}
remediation:
  level: automatic
  allow: disruptive
  automatic: {namespaces: [shop], risk: safe, cooldown: 10m, budget_per_hour: 5}
  mco_integration: {enabled: true}
