"""A fake Google Ads on 127.0.0.1: gRPC over TLS, and an OAuth token endpoint."""

import ipaddress
import json
import os
import sqlite3
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from copy import deepcopy
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs

import grpc
import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from shopbid_adapters.google_ads.adapter import QUOTA_LOG_NAME
from shopbid_adapters.google_ads.live_trees import LAST_REQUESTS_NAME
from tests.google_ads.fake import wire
from tests.google_ads.fake.account import CUSTOMER_ID, Account
from tests.google_ads.fake.clock import TIME
from tests.google_ads.fake.mutations import ad_group_id, mutate
from tests.google_ads.fake.queries import Query, answer
from tests.google_ads.fake.settings import mutate_settings

SECRETS = {
    "client_secret": "fake-client-secret",
    "refresh_token": "fake-refresh-token",
    "developer_token": "fake-developer-token",
}
ACCESS_TOKEN = "fake-access-token"
_DAY_SECONDS = 24 * 3600


def private_pem(key):
    formats = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return key.private_bytes(*formats)


@cache
def _trusted_certificate():
    """gRPC reads its roots once per process, so all servers share one. Child processes inherit the trust."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=127.0.0.1")
    now, day = datetime.now(UTC), timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
        .public_bytes(serialization.Encoding.PEM)
    )
    folder = tempfile.TemporaryDirectory()
    roots = Path(folder.name, "roots.pem")
    roots.write_bytes(certificate)
    os.environ["GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"] = str(roots)
    os.environ.update(no_proxy="127.0.0.1", no_grpc_proxy="127.0.0.1")
    return grpc.ssl_server_credentials([(private_pem(key), certificate)]), folder


class FakeGoogleAds:
    """Use it as a context manager, fill `account`, and point shopbid at it with `write_config`.

    To inject a fault, set a hook to a function that edits the account, blocks, or raises a `wire.Refusal`.
    """

    def __init__(self):
        self.account = Account()
        self.before_search = lambda query: None
        self.after_batch = lambda query: None
        self.before_mutate = lambda request: None
        self.after_mutate = lambda request, context: None
        """Runs once the request is applied, and before it is answered."""
        self.quota = None
        self.busy_seconds = 2
        """For this long after a change, a request on the same ad group or kind of setting is refused."""
        self.stale_seconds = 0
        """Reads show each tree as it was this long ago."""
        self.validation_blocks = False
        """Whether a request that is only validated makes its ad group busy too."""
        self.refused_items = set()
        self.token_alive = True
        self.bare_others = False
        self.batch_size = 10_000
        self.canned = {}
        """Serialised batches by resource, sent instead of an answer, except to a query for modifiers or shares."""

        self.queries, self.mutates, self.headers, self.token_requests = [], [], {}, 0
        self.validations, self.refused_as_busy = [], 0
        """A request that is only validated is not among `mutates`, and meets no hook."""
        self._changed_at, self._earlier_trees = {}, []
        self.busiest_day = 0
        """The most operations that any 24 hours have held."""
        self._spent, self._skipped_seconds, self._state_dirs = [], 0, set()
        self._lock = threading.Lock()

    def __enter__(self):
        TIME.install()
        search = grpc.unary_stream_rpc_method_handler(self._search, wire.SearchRequest.FromString)
        change = grpc.unary_unary_rpc_method_handler(
            partial(self._mutate, self._change_tree), wire.MutateRequest.FromString
        )
        self._grpc = grpc.server(
            ThreadPoolExecutor(4),
            [
                grpc.method_handlers_generic_handler(f"{wire.PACKAGE}.services.{service}", methods)
                for service, methods in (
                    ("GoogleAdsService", {"SearchStream": search}),
                    ("AdGroupCriterionService", {"MutateAdGroupCriteria": change}),
                    *((service, self._setter(*names)) for service, names in wire.SETTING_SERVICES.items()),
                )
            ],
        )
        self.endpoint = f"127.0.0.1:{self._grpc.add_secure_port('127.0.0.1:0', _trusted_certificate()[0])}"
        self._grpc.start()
        self._http = HTTPServer(("127.0.0.1", 0), _TokenHandler)
        self._http.fake = self
        self.token_uri = f"http://127.0.0.1:{self._http.server_port}/token"
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def _setter(self, method, resource):
        request_class, response_class = wire.setting_messages(method, resource)

        def apply(request):
            self._refuse_if_busy(resource)
            names = mutate_settings(self.account, resource, request)
            self._changed_at[resource] = self._now
            return response_class(results=[{"resource_name": name} for name in names])

        return {
            method: grpc.unary_unary_rpc_method_handler(
                partial(self._mutate, apply), request_class.FromString
            )
        }

    def _change_tree(self, request):
        group = self.account.ad_groups[ad_group_id(request.operations[0])]
        self._refuse_if_busy(group)
        before, response = group.criteria, mutate(self.account, request, self.refused_items)
        if not request.validate_only or self.validation_blocks:
            self._note_change(group, before)
        return response

    def edit(self, group, values, tree):
        """A person's edit that, unlike `AdGroup.replace`, makes the ad group busy and its reads stale."""
        self._note_change(group, deepcopy(group.criteria))
        group.replace(values, tree)

    def _note_change(self, group, criteria_before):
        self._changed_at[group] = self._now
        self._earlier_trees.append((self._now, group, criteria_before))

    def _refuse_if_busy(self, subject):
        if 0 <= self._now - self._changed_at.get(subject, 0) < self.busy_seconds:
            self.refused_as_busy += 1
            raise wire.concurrent_modification()

    def _show_stale_trees(self):
        since = self._now - self.stale_seconds
        for group in self.account.ad_groups.values():
            group.shown = None
        for at, group, criteria in reversed(self._earlier_trees):
            if at > since:
                group.shown = criteria
        self._earlier_trees = [each for each in self._earlier_trees if each[0] > since]

    @property
    def _now(self):
        return TIME.time() + self._skipped_seconds

    def __exit__(self, *error):
        self._grpc.stop(grace=1)
        self._http.shutdown()
        self._http.server_close()

    def credentials(self):
        return {"client_id": "fake-client", **SECRETS, "endpoint": self.endpoint, "token_uri": self.token_uri}

    def write_config(self, folder, adapter=None, **sections):
        """A live shopbid.yaml that may bid in, and split, every campaign that the account has now."""
        ids = list(map(str, self.account.campaigns))
        options = {
            "customer_id": CUSTOMER_ID,
            "credentials": "google-ads.yaml",
            "campaigns": ids,
            "split_campaigns": ids,
        }
        config = {
            "mode": "live",
            "adapter": {"name": "google-ads", **options, **(adapter or {})},
            "economics": {"margin": 0.25},
            "limits": {"max_bid": 5},
            **sections,
        }
        (folder / "google-ads.yaml").write_text(yaml.safe_dump(self.credentials()))
        (folder / "shopbid.yaml").write_text(yaml.safe_dump(config))
        self._state_dirs.add(folder / "state")
        return folder / "shopbid.yaml"

    def let_time_pass(self, seconds=_DAY_SECONDS):
        """Age the operations counted here, and in the quota log of every config written."""
        self._skipped_seconds += seconds
        for path in (folder / "adapter" / QUOTA_LOG_NAME for folder in self._state_dirs):
            path.with_name(LAST_REQUESTS_NAME).unlink(missing_ok=True)
            if path.exists():
                with closing(sqlite3.connect(path)) as quota_log, quota_log:
                    quota_log.execute("UPDATE spent SET at = at - ?", (seconds,))

    @property
    def operations(self):
        """In the last 24 hours, failed requests included."""
        since = self._now - _DAY_SECONDS
        return sum(count for at, count in self._spent if at > since)

    def _admit(self, request, context, operations):
        self.headers = dict(context.invocation_metadata())
        if not self.token_alive or self.headers.get("authorization") != f"Bearer {ACCESS_TOKEN}":
            raise wire.Refusal(
                "authentication_error.OAUTH_TOKEN_REVOKED", status=grpc.StatusCode.UNAUTHENTICATED
            )
        if request.customer_id != CUSTOMER_ID:
            status = grpc.StatusCode.PERMISSION_DENIED
            raise wire.Refusal("authorization_error.USER_PERMISSION_DENIED", status=status)
        if context.time_remaining() > _DAY_SECONDS:
            raise wire.Refusal(None, message="every call must have a deadline")
        if self.quota is not None and self.operations + operations > self.quota:
            raise wire.quota_exhausted()
        self._spent.append((self._now, operations))
        self.busiest_day = max(self.busiest_day, self.operations)

    def _search(self, request, context):
        try:
            self._admit(request, context, 1)
            query = Query(request.query)
            self.queries.append(query)
            self.before_search(query)
            with self._lock:
                self._show_stale_trees()
                is_extra = query.reads_modifiers or query.reads_shares or query.reads_carts
                canned = not is_extra and self.canned.get(query.resource)
                batches = canned or answer(self.account, query, self.batch_size, self.bare_others)
            for batch in batches:
                yield batch
                self.after_batch(query)
        except wire.Refusal as refusal:
            refusal.abort(context)

    def _mutate(self, apply, request, context):
        try:
            self._admit(request, context, len(request.operations))
            if request.validate_only:
                self.validations.append(request)
                with self._lock:
                    return apply(request).SerializeToString()
            self.mutates.append(request)
            self.before_mutate(request)
            with self._lock:
                response = apply(request)
            self.after_mutate(request, context)
            return response.SerializeToString()
        except wire.Refusal as refusal:
            refusal.abort(context)


def never_answer(request, context):
    """For `after_mutate`: hold the answer until the client has given up, or died."""
    while context.is_active():
        time.sleep(0.01)


def on_call(number, hook):
    """A hook that acts on its nth call only, counting from 1."""
    calls = []

    def counted(*arguments):
        calls.append(None)
        if len(calls) == number:
            hook(*arguments)

    return counted


def raising(refusal):
    def hook(*arguments):
        raise refusal

    return hook


class _TokenHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        fake = self.server.fake
        fake.token_requests += 1
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        known = "assertion" in form or form.get("refresh_token") == [SECRETS["refresh_token"]]
        status, body = 200, {"access_token": ACCESS_TOKEN, "expires_in": 3600}
        if not (known and fake.token_alive):
            # Quoting the token is the worst that a server could do, and shopbid must not pass it on.
            status, body = (
                400,
                {"error": "invalid_grant", "error_description": f"{form.get('refresh_token')} is revoked"},
            )
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass
