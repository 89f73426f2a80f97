# Production.
namespace: prod
resources:
  - ../../base   # Shared with staging.

images:
  - name: registry.example.com/shop
    newTag: "1.4"   # Promoted by hand.

patches:
  - path: patch.yaml
