# cert-manager, from the source of v1.21.1.
# A Certificate owns a CertificateRequest, which owns an Order, which owns Challenges. Only the last of them holds the reason.
name: cert-manager
kinds:
  - group: [cert-manager.io, acme.cert-manager.io]
    kind: "*"
    controller: [cert-manager, "*-cert-manager", cert-manager-controller]

  - group: cert-manager.io
    kind: Certificate
    makesSecret: "{{ self.spec.secretName }}"
    health:
      - state: failed
        when: conditions.Ready.reason == 'Expired'
        message: "{{ conditions.Ready.message }}"
        remedy: "Remove what stops the renewal, then retry it: cmctl renew -n {{ self.metadata.namespace }} {{ self.metadata.name }}"
      - state: failed
        severity: warning
        when: conditions.Ready.status == 'True' && conditions.Issuing.status == 'False'
        message: "it is valid until {{ self.status.notAfter }}, but its renewal failed: {{ conditions.Issuing.message }}"
      - state: failed
        when: conditions.Issuing.status == 'False'
        message: "{{ conditions.Issuing.message }}"
        remedy: >-
          cert-manager waits for up to 32 hours between attempts. Remove the fault, then retry at once:
          cmctl renew -n {{ self.metadata.namespace }} {{ self.metadata.name }}
      - state: progressing
        when: conditions.Ready.status == 'True' && conditions.Issuing.status == 'True'
        message: "it is valid until {{ self.status.notAfter }}, and its renewal has not finished"
        patience: 2h
      - state: progressing
        when: conditions.Issuing.status == 'True'
        message: "{{ conditions.Issuing.message }}"
      - state: progressing
        when: size(conditions) == 0
        message: cert-manager has not reported on it
    rules:
      - id: certificate-secret-shared
        when: conditions.Ready.reason == 'IncorrectCertificate'
        summary: "Certificate {{ self.metadata.name }} shares the Secret {{ self.spec.secretName }} with another: {{ conditions.Ready.message }}"
        remedy: give each Certificate its own spec.secretName, or remove the issuer annotation from the Ingress that makes the second one
        field: spec.secretName
      - id: certificate-without-names
        in: [repository]
        when: >-
          has(self.spec.secretName) && !['commonName', 'literalSubject', 'dnsNames', 'ipAddresses', 'uris', 'emailAddresses', 'otherNames']
          .exists(name, name in self.spec)
        summary: "Certificate {{ self.metadata.name }} names nothing to certify, so cert-manager refuses it"
        remedy: add spec.dnsNames
        field: spec

  - group: cert-manager.io
    kind: [Certificate, CertificateRequest]
    waitsFor:
      - group: "{{ self.spec.issuerRef.?group.orValue('') == '' ? 'cert-manager.io' : self.spec.issuerRef.group }}"
        kind: "{{ self.spec.issuerRef.?kind.orValue('') == '' ? 'Issuer' : self.spec.issuerRef.kind }}"
        name: "{{ self.spec.issuerRef.name }}"
        required: true

  - group: cert-manager.io
    kind: CertificateRequest
    series: "{{ self.metadata.annotations['cert-manager.io/certificate-name'] }}"
    health:
      # A request that has ended is history, unless its Certificate still waits for it.
      - state: failed
        severity: info
        when: conditions.Denied.status == 'True'
        message: "it was denied: {{ conditions.Denied.message }}"
        remedy: Make the Certificate fit the approver's policy, or widen the policy
      - state: failed
        severity: info
        when: conditions.Ready.reason == 'Failed' || conditions.InvalidRequest.status == 'True'
      - state: progressing
        when: conditions.Ready.reason == 'Pending' && has(conditions.Approved)
        message: "{{ conditions.Ready.message }}"
      - state: progressing
        when: "!has(conditions.Approved) && conditions.?Ready.?status.orValue('') != 'True'"
        message: no approver has approved or denied it
        remedy: Add a CertificateRequestPolicy that covers it, or let cert-manager's own approver approve for this issuer

  - group: cert-manager.io
    kind: [Issuer, ClusterIssuer]
    health:
      - state: failed
        when: conditions.Ready.reason in ['ErrGetKeyPair', 'ErrInvalidKeyPair']
        message: "{{ conditions.Ready.message }}"
        remedy: >-
          Put a CA certificate and its key in the Secret {{ self.spec.ca.secretName }}, in
          {{ self.kind == 'Issuer' ? 'the namespace of the Issuer' : 'the namespace of cert-manager' }}
      - state: failed
        when: conditions.Ready.status == 'False'
        message: "{{ conditions.Ready.message }}"
    waitsFor:
      - kind: Secret
        when: conditions.Ready.reason == 'ErrGetKeyPair'
        name: "{{ self.spec.ca.secretName }}"
        namespace: "{{ self.kind == 'Issuer' ? self.metadata.namespace : '*' }}"
    rules:
      - id: issuer-contact-refused
        when: conditions.Ready.status == 'False' && conditions.Ready.message.matches('invalidContact|invalidEmail')
        summary: "the ACME server refuses the address of {{ self.kind }} {{ self.metadata.name }}: {{ conditions.Ready.message }}"
        remedy: set spec.acme.email to a real address
        field: spec.acme.email

  - group: acme.cert-manager.io
    kind: Order
    health:
      - state: failed
        severity: info
        when: self.status.state in ['invalid', 'errored', 'expired'] && self.status.reason.contains('rateLimited')
        message: "the ACME server's rate limit is reached: {{ self.status.reason }}"
        remedy: Wait until the time that it names, and stop whatever keeps deleting the Secret. Use a staging issuer for tests
      - state: failed
        severity: info
        when: self.status.state in ['invalid', 'errored', 'expired']
        message: "it is {{ self.status.state }}: {{ self.status.?reason.orValue('a challenge failed') }}"
      - state: ready
        when: self.status.state == 'valid'
      - state: progressing
        message: it waits for its challenges
        remedy: If it has no Challenge, no solver of the issuer selects one of its names. A wildcard name needs a dns01 solver

  - group: acme.cert-manager.io
    kind: Challenge
    finalizers:
      - {name: acme.cert-manager.io/finalizer, does: removes the DNS record or the solver's pod and route}
      - {name: finalizer.acme.cert-manager.io, does: removes the DNS record or the solver's pod and route}
    health:
      - state: ready
        when: self.status.state == 'valid'
      - state: failed
        severity: info
        when: self.status.state in ['invalid', 'errored', 'expired']
        message: "{{ self.spec.dnsName }} was not validated: {{ self.status.reason }}"
        remedy: "Make {{ self.spec.dnsName }} answer the challenge from the internet, and check its A, AAAA and CAA records"
      - state: progressing
        when: self.status.reason.startsWith('Waiting for HTTP-01')
        message: "{{ self.status.reason }}"
        remedy: >-
          Port 80 of {{ self.spec.dnsName }} must lead to the solver, from inside the cluster too. Check the DNS record, the solver's
          ingress class, and any redirect or NetworkPolicy on the way
        patience: 15m
      - state: progressing
        when: self.status.reason.startsWith('Waiting for DNS-01')
        message: "{{ self.status.reason }}"
        remedy: >-
          Check that the TXT record is in the public zone. Where the cluster sees a private zone, start cert-manager with
          --dns01-recursive-nameservers-only and public --dns01-recursive-nameservers
      - state: failed
        severity: warning
        when: self.status.reason != '' && !self.status.?presented.orValue(false)
        message: "it cannot be presented: {{ self.status.reason }}"
      - state: progressing
    rules:
      - id: challenge-dns-denied
        when: >-
          self.spec.type == 'DNS-01' && self.status.state == 'pending' && !self.status.?presented.orValue(false) && self.status.reason.matches(
          '(?i)access ?denied|not authorized|unauthorized|forbidden|AuthorizationFailed|authentication error|invalid.{0,20}token')
        summary: "cert-manager may not set the DNS record for {{ self.spec.dnsName }}: {{ self.status.reason }}"
        remedy: "give the credentials of the issuer {{ self.spec.issuerRef.name }} the right to change TXT records in that zone"

cases:
  - name: a denied DNS change is the one cause of four waiting objects
    given:
      - &issuer
        apiVersion: cert-manager.io/v1
        kind: ClusterIssuer
        metadata: {name: acme}
        status: {conditions: [{type: Ready, status: "True", reason: ACMEAccountRegistered}]}
      - &issuing
        apiVersion: cert-manager.io/v1
        kind: Certificate
        metadata: {name: web, namespace: shop, uid: c}
        spec: {secretName: web-tls, issuerRef: {kind: ClusterIssuer, name: acme}}
        status:
          conditions:
            - {type: Ready, status: "False", reason: DoesNotExist, message: Issuing certificate as Secret does not exist}
            - {type: Issuing, status: "True", reason: DoesNotExist, message: Issuing certificate as Secret does not exist}
      - &request
        apiVersion: cert-manager.io/v1
        kind: CertificateRequest
        metadata: {name: web-1, namespace: shop, uid: r, ownerReferences: [{apiVersion: cert-manager.io/v1, kind: Certificate, name: web, uid: c, controller: true}]}
        status: {conditions: [{type: Approved, status: "True"}, {type: Ready, status: "False", reason: Pending}]}
      - &order
        apiVersion: acme.cert-manager.io/v1
        kind: Order
        metadata: {name: web-1-7, namespace: shop, uid: o, ownerReferences: [{apiVersion: cert-manager.io/v1, kind: CertificateRequest, name: web-1, uid: r, controller: true}]}
        status: {state: pending}
      - apiVersion: acme.cert-manager.io/v1
        kind: Challenge
        metadata: &challenge {name: web-1-7-3, namespace: shop, ownerReferences: [{apiVersion: acme.cert-manager.io/v1, kind: Order, name: web-1-7, uid: o, controller: true}]}
        spec: {type: DNS-01, dnsName: shop.example.com, issuerRef: {kind: ClusterIssuer, name: acme}}
        status: {state: pending, presented: false, reason: "googleapi: Error 403: Forbidden"}
    expect:
      - {cause: Challenge/web-1-7-3, rule: challenge-dns-denied, says: Error 403}
  - name: a self check that never passes
    given:
      - *issuer
      - *issuing
      - *request
      - *order
      - apiVersion: acme.cert-manager.io/v1
        kind: Challenge
        metadata: *challenge
        spec: {type: HTTP-01, dnsName: shop.example.com}
        status: {state: pending, presented: true, reason: "Waiting for HTTP-01 challenge propagation: wrong status code '404', expected '200'"}
    expect:
      - {cause: Challenge/web-1-7-3, severity: warning, says: Port 80}
  - name: a certificate that has failed leads to the challenge that says why
    given:
      - *issuer
      - apiVersion: cert-manager.io/v1
        kind: Certificate
        metadata: {name: web, namespace: shop, uid: c}
        status: {conditions: [{type: Ready, status: "False", reason: DoesNotExist}, {type: Issuing, status: "False", reason: Failed}]}
      - apiVersion: cert-manager.io/v1
        kind: CertificateRequest
        metadata: {name: web-1, namespace: shop, uid: r, ownerReferences: [{apiVersion: cert-manager.io/v1, kind: Certificate, name: web, uid: c, controller: true}]}
        status: {conditions: [{type: Approved, status: "True"}, {type: Ready, status: "False", reason: Failed}]}
      - apiVersion: acme.cert-manager.io/v1
        kind: Order
        metadata: {name: web-1-7, namespace: shop, uid: o, ownerReferences: [{apiVersion: cert-manager.io/v1, kind: CertificateRequest, name: web-1, uid: r, controller: true}]}
        status: {state: invalid}
      - apiVersion: acme.cert-manager.io/v1
        kind: Challenge
        metadata: *challenge
        spec: {type: HTTP-01, dnsName: shop.example.com}
        status: {state: invalid, reason: "Error accepting authorization: a CAA record prevents issuance"}
    expect:
      - {cause: Challenge/web-1-7-3, says: prevents issuance}
  - name: an issuer that does not exist
    given: [*issuing]
    expect:
      - {cause: Certificate/web, rule: reference-missing, says: acme}
  - name: an issuer with a refused address holds up its certificate
    given:
      - *issuing
      - apiVersion: cert-manager.io/v1
        kind: ClusterIssuer
        metadata: {name: acme}
        status:
          conditions:
            - {type: Ready, status: "False", reason: ErrRegisterACMEAccount, message: "Failed to register ACME account: 400 urn:ietf:params:acme:error:invalidContact"}
    expect:
      - {cause: ClusterIssuer/acme, rule: issuer-contact-refused}
  - name: a renewal fails behind a certificate that is still ready
    given:
      - *issuer
      - apiVersion: cert-manager.io/v1
        kind: Certificate
        metadata: {name: web, namespace: shop}
        spec: {secretName: web-tls, issuerRef: {kind: ClusterIssuer, name: acme}}
        status: {conditions: [{type: Ready, status: "True"}, {type: Issuing, status: "False", reason: Failed, message: the order is invalid}]}
    expect:
      - {cause: Certificate/web, severity: warning, says: renewal failed}
  - name: two certificates write one Secret
    given:
      - *issuer
      - apiVersion: cert-manager.io/v1
        kind: Certificate
        metadata: {name: web, namespace: shop}
        spec: {secretName: web-tls, issuerRef: {kind: ClusterIssuer, name: acme}}
        status: {conditions: [{type: Ready, status: "False", reason: IncorrectCertificate, message: Secret was issued for "www".}]}
    expect:
      - {cause: Certificate/web, rule: certificate-secret-shared, says: web-tls}
  - name: a failed request of a certificate that was issued since is history
    given:
      - apiVersion: cert-manager.io/v1
        kind: Certificate
        metadata: {name: web, namespace: shop, uid: c}
        status: {conditions: [{type: Ready, status: "True", reason: Ready}]}
      - apiVersion: cert-manager.io/v1
        kind: CertificateRequest
        metadata: {name: web-1, namespace: shop, ownerReferences: [{apiVersion: cert-manager.io/v1, kind: Certificate, name: web, uid: c, controller: true}]}
        status: {conditions: [{type: Approved, status: "True"}, {type: Ready, status: "False", reason: Failed}]}
    expect: []
  - name: a certificate needs a name
    in: repository
    given:
      - {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: none, namespace: shop}, spec: {secretName: a}}
      - {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: ca, namespace: shop}, spec: {secretName: b, commonName: ca}}
    expect:
      - {cause: Certificate/none, rule: certificate-without-names}
