"""A private authority, with a server's and a client's certificate."""

import trustme
from cryptography.hazmat.primitives import serialization


class Authority:
    def __init__(self, folder):
        folder.mkdir(parents=True)
        authority = trustme.CA()
        self.ca = folder / "ca.pem"
        authority.cert_pem.write_to_path(self.ca)
        self.server = _issue(authority, folder / "server", "127.0.0.1", "localhost")
        self.client = _issue(authority, folder / "client", "client.test")

    def trusted(self, stem):
        return {f"{stem}_ca_file": self.ca}

    def identity(self, stem, pair=None):
        cert, key = pair or self.client
        return {f"{stem}_cert_file": cert, f"{stem}_key_file": key}


def _issue(authority, folder, *names):
    """The names are MinIO's, and the key is PKCS #8 for Java."""
    folder.mkdir()
    issued = authority.issue_cert(*names, key_type=trustme.KeyType.RSA)
    key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    issued.cert_chain_pems[0].write_to_path(folder / "public.crt")
    (folder / "private.key").write_bytes(key)
    (folder / "both.pem").write_bytes(key + issued.cert_chain_pems[0].bytes())
    return folder / "public.crt", folder / "private.key"
