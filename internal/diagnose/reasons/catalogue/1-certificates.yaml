chapter: Certificates
from: [agent]
reasons:
  - reason: ca_expired
    title: The CA's certificate has expired
    messages:
      - "The certificate '... CA...' has expired"
      - "certificate has expired for ...CN=Puppet CA"
      - "certificate has expired for ...CN=Puppet Enterprise CA"
      - "certificate has expired for ... Root CA"
    remedy: >-
      Extend the CA certificate with its own key, as the puppetlabs/ca_extend module does, and restart Puppet Server. Then give {node} the new
      `certs/ca.pem` in its ssldir, or delete the old one there so that it is fetched again. The nodes' own certificates stay valid.
    sample: "The certificate 'CN=Puppet CA: ca.example.com' has expired, verify time is synchronized"

  - reason: crl_expired
    title: The CA's revocation list has expired
    messages: ["The CRL issued by '...' has expired", "CRL has expired"]
    remedy: >-
      Have the CA sign its CRL again, for the root too if it has an intermediate, and restart Puppet Server. Then delete `crl.pem` in the ssldir of {node},
      so that it is fetched again. If the CA's CRL is current already, deleting the node's is enough.
    sample: "The CRL issued by 'CN=Puppet CA: ca.example.com' has expired, verify time is synchronized"

  - reason: clock_wrong
    title: A certificate is not valid yet, so a clock is wrong
    messages: ["is not yet valid"]
    remedy: >-
      Compare `date -u` on {node} and on the CA, and set the one that is wrong. If the CA's clock was ahead when it signed, issue the certificate again.
    sample: "The certificate 'CN=web01.example.com' is not yet valid, verify time is synchronized"

  - reason: server_certificate_expired
    title: The server's certificate has expired
    messages: ["certificate has expired for ...CN={name}]"]
    remedy: >-
      Issue a new certificate for the server {name}, with the same `dns_alt_names`, and restart Puppet Server. If it has not expired by the calendar, set the node's clock.
    sample: "certificate verify failed [certificate has expired for CN=puppet.example.com]"

  - reason: certificate_expired
    title: The node's certificate has expired
    messages: ["The certificate '...CN={node}' has expired", "alert certificate expired"]
    remedy: >-
      If the node's clock is right, enrol it again: `puppetserver ca clean --certname {node}` on the CA, then `puppet ssl clean` and a run on the node, and sign its new request.
    sample: "The certificate 'CN=web01.example.com' has expired, verify time is synchronized"

  - reason: server_certificate_revoked
    title: The server's certificate is revoked
    messages: ["certificate revoked for ...CN={name}]"]
    remedy: Issue a new certificate for the server {name}, with the same `dns_alt_names`, and restart Puppet Server.
    sample: "certificate verify failed [certificate revoked for CN=puppet.example.com]"

  - reason: certificate_revoked
    title: The node's certificate is revoked
    messages: ["Certificate '...CN={node}' is revoked", "alert certificate revoked"]
    remedy: >-
      If the node should still be managed, enrol it again: `puppetserver ca clean --certname {node}` on the CA, then `puppet ssl clean` and a run on the node, and sign its new request.
    sample: "Certificate 'CN=web01.example.com' is revoked"

  - reason: certificate_rejected
    title: The server rejects the node's certificate
    messages: ["alert certificate unknown", "alert bad certificate", "alert unknown ca"]
    remedy: >-
      If every node has this, the CRL on the server has expired: have the CA sign it again. Otherwise the node's is revoked, expired or from another CA: `puppetserver ca list --certname {node}` on the CA tells. Then run `puppetserver ca clean --certname {node}` there,
      `puppet ssl clean` and a run on the node, and sign its new request.
    sample: "SSL_read: sslv3 alert certificate unknown"

  - reason: certificate_key_mismatch
    title: The node's certificate belongs to another key
    messages:
      - "The certificate for '...CN={node}' does not match its private key"
      - "The CSR for host '...CN={node}' does not match the public key"
      - "The certificate retrieved from the master does not match the agent's private key"
      - "Retrieved certificate does not match private key"
    remedy: >-
      The CA has a certificate of this name from before the node was rebuilt, or from a second host with the same certname.
      Run `puppetserver ca clean --certname {node}` on the CA, then `puppet ssl clean` and a run on the node, and sign its new request.
    sample: "The certificate for 'CN=web01.example.com' does not match its private key"

  - reason: certificate_request_conflict
    title: The CA already has a request or a certificate of this name
    from: [server, agent]
    messages: ["{node} already has a ... certificate"]
    remedy: Run `puppetserver ca clean --certname {node}` on the CA, then run the agent again and sign its new request.
    sample: "web01.example.com already has a revoked certificate; ignoring certificate request"

  - reason: alt_names_refused
    title: The CA refuses a request with alternative names
    from: [server, agent]
    messages: ["CSR '{node}' contains subject alternative names"]
    remedy: Take `dns_alt_names` out of the node's puppet.conf, run `puppetserver ca clean --certname {node}` on the CA and `puppet ssl clean` on the node, and enrol it again. If it is a compiler and needs them, set `allow-subject-alt-names` to true in the CA's ca.conf.
    sample: "CSR 'web01.example.com' contains subject alternative names (DNS:puppet), which are disallowed."

  - reason: certificate_unsigned
    title: The node's certificate is not signed
    messages:
      - "sign this agent's certificate ({node})"
      - "Certificate for {node} has not been signed yet"
      - "no certificate found and waitforcert is disabled"
      - "Did not receive certificate"
    remedy: >-
      Sign it on the CA: `puppetserver ca sign --certname {node}`. But if `puppetserver ca list` shows another fingerprint than the node's, the request is an earlier
      host's: first run `puppetserver ca clean --certname {node}` there, and `puppet ssl clean` and the agent on the node. If it will not sign, the request has alternative names, which the CA must allow.
    sample: "Couldn't fetch certificate from CA server; you might still need to sign this agent's certificate (web01.example.com)."

  - reason: server_name_mismatch
    title: The server's certificate lacks the name that the agent uses
    messages:
      - "Server hostname '{name}' did not match server certificate; expected one of {names...}"
      - "Server hostname '{name}' did not match server certificate; expected {names...}"
      - "hostname \"{name}\" does not match the server certificate"
      - "hostname was not match with the server certificate"
    remedy: >-
      Set `server` in the node's puppet.conf to a name that the certificate has ({names|the error lists them}).
      Or add {name|the name in use} to `dns_alt_names` on the server, issue its certificate again and restart it.
    sample: "Server hostname 'puppet.vpn' did not match server certificate; expected one of cfg01.example.com, DNS:puppet"

  - reason: ca_fingerprint_mismatch
    title: The CA's certificate is not the one that the node expects
    messages: ["CA bundle with digest ... did not match expected digest"]
    remedy: Check that `ca_server` names the right CA. If it does, and the CA was renewed, put what `sha256sum ca_crt.pem` prints on the CA into `ca_fingerprint` on {node}. It is the digest of that file, and not the certificate's fingerprint.
    sample: "CA bundle with digest (SHA256) 0B:30 did not match expected digest 0C:31"

  - reason: crl_missing
    title: The revocation list of a CA in the chain is missing
    messages: ["The CRL issued by '...' is missing", "unable to get certificate CRL", "CRL is missing from"]
    remedy: >-
      Put the CRL of every CA in the chain into the server's `cacrl` file, and delete `crl.pem` in the ssldir of {node}, so that it is fetched again.
      If you cannot get the root's, set `certificate_revocation = leaf`.
    sample: "The CRL issued by 'CN=Example Root' is missing"

  - reason: ca_chain_incomplete
    title: The node has only a part of the CA's chain
    messages: ["unable to get issuer certificate"]
    remedy: >-
      The server has an intermediate CA, and agents before Puppet 6 fetch only its first certificate. Copy the CA's whole `ca_crt.pem` to `certs/ca.pem` in the ssldir of {node},
      and its `ca_crl.pem` to `crl.pem`. Or upgrade the agent.
    sample: "certificate verify failed (unable to get issuer certificate): [unable to get issuer certificate for /CN=Puppet CA: ca.example.com]"

  - reason: ca_mismatch
    title: The node and the server have different CAs
    messages:
      - "signed certificate in certificate chain"
      - "certificate verify failed ...self...signed certificate"
      - "unable to get local issuer certificate"
      - "unable to verify the first certificate"
      - "certificate signature failure"
      - "CRL signature failure"
      - "The issuer '...' of certificate '"
      - "Invalid signature for"
    remedy: >-
      The CA was made anew, the node has moved to another server, or a proxy answers in the server's place. If `server` is right,
      run `puppet ssl clean --localca` and the agent on {node}, and sign its new request.
    sample: "certificate verify failed [unable to get local issuer certificate for CN=puppet.example.com]"

  - reason: ca_server_error
    title: The CA fails to answer a node that enrols
    messages:
      - "Failed to submit the CSR, HTTP response was"
      - "CA certificate is missing from the server"
      - "Could not download CA certificate"
      - "Could not download CRLs"
      - "Failed to retrieve certificate for"
    remedy: >-
      The fault is on the CA, or on the way to it. Read its puppetserver.log at the time of the request: often the puppet user cannot write the CA's folder,
      or the autosign script fails. If the log has no such request, `ca_server` on {node} names a compiler without a CA, or a proxy.
    sample: "Failed to submit the CSR, HTTP response was 500"

  - reason: ssl_files_unreadable
    title: The node's key or certificates cannot be read
    messages:
      - "Failed to load private key"
      - "Failed to load client certificate"
      - "Failed to load CA certificates"
      - "Failed to load CRLs"
      - "is missing from '...pem'"
      - "are missing from '...pem'"
      - "header too long"
      - "nested asn1 error"
    remedy: >-
      Run the agent as root, and look in its ssldir for a file that is empty or missing, as a full disk leaves them. An empty ca.pem or crl.pem can simply be deleted.
      If it is the key, run `puppetserver ca clean --certname {node}` on the CA and `puppet ssl clean` on the node.
    sample: "Failed to load private key for 'web01.example.com'"

  - reason: tls_not_spoken
    title: What answers on the server's port does not speak the agent's TLS
    messages: ["wrong version number", "unknown protocol", "unsupported protocol", "alert protocol version", "no shared cipher", "alert handshake failure"]
    remedy: >-
      Check `serverport` and any proxy in the node's puppet.conf, with `openssl s_client -connect {server}`.
      An old agent may need a newer package, or an older protocol in `ssl-protocols` in the server's webserver.conf.
    sample: "Request to https://puppet.example.com:8140/puppet/v3 failed after 0.01 seconds: SSL_connect returned=1 errno=0 state=error: wrong version number"

  - reason: certificate_unverified
    title: A certificate fails verification
    messages: ["certificate verify failed", "Certificate '...' failed verification"]
    remedy: >-
      The error does not say why. Check that the clocks of {node} and the server agree, and that the CA's certificate has not expired.
      If the CA was made anew, remove the node's ssldir and enrol it again.
    sample: "SSL_connect returned=1 errno=0 state=SSLv3 read server certificate B: certificate verify failed"
