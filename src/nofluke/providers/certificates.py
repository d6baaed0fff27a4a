"""Which certificates an HTTPS connection trusts: the system's, or those that the user names."""

import os
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import ssl

CERTIFICATE_ADVICE = "Add its authority to the system's certificates, or set SSL_CERT_FILE"


def tls_context() -> "ssl.SSLContext":
    """A context for clients. It is slow to make, so keep it for the run."""
    import ssl

    if os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR"):
        return ssl.create_default_context()  # which reads both variables
    # On Linux the system's certificates are OpenSSL's own file. truststore would parse that file again
    # for every connection, on the event loop, and the time would count as the target's latency.
    if sys.platform not in ("darwin", "win32") and ssl.get_default_verify_paths().cafile:
        return ssl.create_default_context()

    import truststore

    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
