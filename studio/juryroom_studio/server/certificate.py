"""The self-signed certificate with which the studio serves a team, unless it is given another."""

import ipaddress
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

_FILE = "team-certificate.pem"
_LASTS, _RENEWED_BEFORE = timedelta(days=365), timedelta(days=30)


def own(folder: Path, hosts: Iterable[str]) -> Path:
    """A file with a certificate for these addresses and names, and its key, which only this user can read.

    It is used again while it fits, so that each guest is asked to accept it only once.
    """
    path, names = folder / _FILE, [_name(host) for host in dict.fromkeys(hosts) if host.isascii()]
    if _fits(path, names):
        return path
    content = _make(names)
    try:
        return _write(path, content)
    except OSError:
        # With no home to write to, as in some containers, it serves for this start alone.
        return _write(Path(tempfile.mkdtemp(prefix="juryroom-")) / _FILE, content)


def fingerprint(path: Path) -> str:
    """SHA-256, as a browser's certificate viewer shows it."""
    return x509.load_pem_x509_certificate(path.read_bytes()).fingerprint(hashes.SHA256()).hex(":").upper()


def _name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _fits(path: Path, names: list[x509.GeneralName]) -> bool:
    with suppress(OSError, ValueError, x509.ExtensionNotFound):
        content = path.read_bytes()
        serialization.load_pem_private_key(content, password=None)
        found = x509.load_pem_x509_certificate(content)
        covered = found.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        return set(names) <= set(covered) and found.not_valid_after_utc > datetime.now(UTC) + _RENEWED_BEFORE
    return False


def _make(names: list[x509.GeneralName]) -> bytes:
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "Juryroom")])
    made = (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        # A guest's clock may be behind.
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + _LASTS)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        # Whoever trusts it trusts nothing else by that: it cannot sign other certificates.
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return made.public_bytes(pem) + private


def _write(path: Path, content: bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    # A temporary file is its owner's alone from the start.
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=_FILE, delete=False) as draft:
        draft.write(content)
    return Path(draft.name).replace(path)
