"""A private certificate authority for tests."""

from pathlib import Path

import trustme

from shapeseek.rpc.tls import Identity


def issue(folder: Path) -> tuple[Identity, Path]:
    """Return an identity for 127.0.0.1, and the file of the new authority that signed it."""
    folder.mkdir(parents=True, exist_ok=True)
    authority = trustme.CA()
    certificate = authority.issue_cert("127.0.0.1", "localhost")
    identity = Identity(folder / "server.pem", folder / "server.key")
    certificate.cert_chain_pems[0].write_to_path(identity.certificate)
    certificate.private_key_pem.write_to_path(identity.key)
    authority.cert_pem.write_to_path(folder / "ca.pem")
    return identity, folder / "ca.pem"
