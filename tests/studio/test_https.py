import ssl
from datetime import timedelta

import pytest

from juryroom_studio.__main__ import Settings
from juryroom_studio.server import certificate


def handshake(file, host):
    """In memory, with a client that trusts only this certificate."""
    server, client = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    server.load_cert_chain(file)
    client.load_verify_locations(file)
    up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
    asking, answering = client.wrap_bio(down, up, server_hostname=host), server.wrap_bio(up, down, server_side=True)
    for side in (asking, answering):
        with pytest.raises(ssl.SSLWantReadError):
            side.do_handshake()
    asking.do_handshake()
    return asking.version()


def test_only_loopback_is_ever_served_in_the_clear():
    addresses = ("", "127.0.0.1", "0.0.0.0", "192.0.2.1")
    assert [Settings(address=address).encrypted for address in addresses] == [False, False, True, True]
    assert Settings(address="127.0.0.1", https=True).encrypted
    assert Settings(address="127.0.0.1", certificate="mine.pem").encrypted


def test_the_certificate_covers_its_hosts_and_is_kept_while_it_fits(tmp_path, monkeypatch):
    file = certificate.own(tmp_path / "home", ["127.0.0.1", "localhost", "büro"])
    assert handshake(file, "127.0.0.1") == handshake(file, "localhost") == "TLSv1.3"
    with pytest.raises(ssl.SSLCertVerificationError):
        handshake(file, "127.0.0.2")
    assert (file.stat().st_mode & 0o777, list(file.parent.iterdir())) == (0o600, [file])

    def fingerprint(host):
        return certificate.fingerprint(certificate.own(file.parent, [host]))

    first = certificate.fingerprint(file)
    assert fingerprint("localhost") == first != (moved := fingerprint("127.0.0.2"))
    file.write_bytes(file.read_bytes()[:-100])
    assert (mended := fingerprint("127.0.0.2")) != moved
    monkeypatch.setattr(certificate, "_RENEWED_BEFORE", timedelta(days=366))
    assert fingerprint("127.0.0.2") != mended


def test_a_certificate_that_cannot_serve_is_refused_before_the_start(cli, file, tmp_path, monkeypatch):
    monkeypatch.setenv("JURYROOM_PASSPHRASE", "short")
    own, other = (certificate.own(tmp_path / name, ["localhost"]) for name in ("one", "other"))
    alone = file(own.read_text().partition("-----BEGIN PRIVATE")[0], "alone.pem")
    team = ("--team", "--address", "127.0.0.1")
    for flags, why in (
        (("--https",), "need --team"),
        ((*team, "--certificate-key", own), "needs --certificate"),
        ((*team, "--certificate", tmp_path / "none.pem"), "Cannot read"),
        ((*team, "--certificate", alone), "name that with --certificate-key"),
        ((*team, "--certificate", alone, "--certificate-key", other), "with its own key"),
        ((*team, "--certificate", alone, "--certificate-key", own), "needs a passphrase"),
    ):
        code, _, refusal = cli(*flags)
        assert code == 1 and why in refusal
