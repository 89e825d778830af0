"""TLS, against a loopback server with a certificate authority of its own."""

import ssl

import pytest
import requests
import samples
import trustme
from faulty_server import Server

import segmenter
from segmenter.errors import FetchError


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    bundle = tmp_path_factory.mktemp("tls") / "authority.pem"
    authority.cert_pem.write_to_path(bundle)

    class Secure(Server):
        def get_request(self):
            connection, address = super().get_request()
            return context.wrap_socket(connection, server_side=True), address

    server = Secure({"/list": samples.listing(range(5)), **samples.detail_pages(range(5))})
    yield server.url.replace("http:", "https:") + "/list", str(bundle)
    server.stop()


def test_a_site_is_read_over_tls(secure):
    url, bundle = secure
    session = requests.Session()
    session.verify = bundle
    result = segmenter.extract(url, details=True, settings=segmenter.Settings(session=session))
    assert [record.detail_fields["stock"] for record in result] == [f"{3 * number} left" for number in range(5)]


def test_an_unknown_authority_is_refused(secure):
    with pytest.raises(FetchError, match="certificate"):
        segmenter.extract(secure[0])
