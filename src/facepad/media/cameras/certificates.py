"""Which authorities vouch for a camera, and why its certificate was refused."""

import socket
import ssl
from pathlib import Path

from facepad.errors import InputError
from facepad.media import limits
from facepad.media.cameras.address import Address

_TLS_PORTS = {"rtsps": 322, "rtmps": 443, "https": 443}


def tls_options(address: Address, ca_file: Path | None) -> dict[str, str]:
    """For FFmpeg, whose wheel looks for the system's authorities only where Red Hat keeps them."""
    if address.scheme not in _TLS_PORTS:
        if ca_file:
            raise InputError(f"it has no certificate to check. Use {address.scheme}s://, or leave out --ca-file.")
        return {}
    if ca_file:
        _trusting(ca_file)
    authorities = ca_file or ssl.get_default_verify_paths().cafile
    return {"tls_verify": "1"} | ({"ca_file": str(authorities)} if authorities else {})


def certificate_fault(address: Address, ca_file: Path | None) -> str | None:
    """FFmpeg calls a refused certificate an input/output error, so the handshake is tried again. No login is sent."""
    if address.scheme not in _TLS_PORTS:
        return None
    host, port = address.host.strip("[]"), address.port or _TLS_PORTS[address.scheme]
    try:
        with socket.create_connection((host, port), limits.STREAM_TIMEOUT_SECONDS) as connection:
            _trusting(ca_file).wrap_socket(connection, server_hostname=host).close()
    except ssl.SSLCertVerificationError as error:
        return (
            f"its certificate is not trusted ({error.verify_message.rstrip('.')}). Name the camera's certificate, or "
            "its authority's, with --ca-file, and reach the camera by a name that the certificate lists."
        )
    except OSError:
        pass
    return None


def _trusting(ca_file: Path | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if ca_file is None:
        context.load_default_certs()
        return context
    try:
        context.load_verify_locations(ca_file)
    except OSError as error:
        cause = "none is in PEM format" if isinstance(error, ssl.SSLError) else error.strerror
        raise InputError(f"the certificates in {ca_file} cannot be read: {cause}.") from None
    return context
