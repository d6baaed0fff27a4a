"""Secrets that go by other names, or that the target loads by itself, are not stored."""

import pytest

from nofluke.core.secrets import Secrets

TOKEN = "invented-0123456789"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("CHAT_WEBHOOK_URL", f"https://chat.example.test/services/T0/{TOKEN}"),
        ("ALERTS", f"https://hooks.example.test/services/T0/{TOKEN}"),
        ("ERRORS_DSN", f"https://{TOKEN}@errors.example.test/1"),
        ("STORAGE_CONNECTION_STRING", f"AccountName=a;AccountKey={TOKEN};Suffix=example.test"),
        ("ODBC", f"Server=db;Uid=app;Pwd={{{TOKEN}}};"),
        ("DATABASE", f"host=db user=app password='{TOKEN}'"),
        ("JDBC_URL", f"jdbc:postgresql://db/app?user=app&password={TOKEN}"),
        ("BROKERS", f"amqp://app:other-password@one,amqp://app:{TOKEN}@two"),
        ("OTLP_HEADERS", f"team=a,Authorization=Bearer%20{TOKEN}"),
        ("SETTINGS", f'{{"region": "eu", "client_secret": "{TOKEN}"}}'),
        ("DB_PWD", TOKEN),
        ("DB_PASSWORT", TOKEN),
        ("MAPS_APPKEY", TOKEN),
        ("PGPASS", TOKEN),
        ("KEYSTORE_PASSPHRASE", TOKEN),
    ],
)
def test_the_credential_in_a_variable_is_hidden_by_itself_too(name, value):
    secrets = Secrets()
    secrets.add_named({name: value})
    assert TOKEN not in secrets.hide(f"failed with {value}, and with {TOKEN}")


@pytest.mark.parametrize(
    ("name", "value", "text"),
    [
        ("PWD", "/srv/my-project", "/srv/my-project"),
        ("OLDPWD", "/srv/my-project", "/srv/my-project"),
        ("API_URL", "https://api.example.test/v1/2024-01-01", "https://api.example.test/v1/2024-01-01"),
        ("WEBHOOK_URL", "https://example.test/api/notifications", "notifications"),
        ("DATABASE_URL", "postgresql://support_desk@db/app", "support_desk"),
    ],
)
def test_ordinary_values_stay(name, value, text):
    secrets = Secrets()
    secrets.add_named({name: value})
    assert secrets.hide(text) == text


@pytest.mark.parametrize(
    ("loading", "world"),
    [
        ("dotenv.load_dotenv('config/app.env') and os.environ['LATE_API_KEY']", None),
        ("dotenv.dotenv_values('config/app.env')['LATE_API_KEY']", None),
        ("os.environ.setdefault('LATE_API_KEY', open('vault').read())", None),
        ("os.environ.setdefault('LATE_API_KEY', open('vault').read())", {"seed": "trial"}),
    ],
)
def test_a_secret_that_the_target_loads_is_not_stored(project, monkeypatch, loading, world):
    monkeypatch.setenv("LATE_API_KEY", "")  # so that it is taken out again after the test
    monkeypatch.delenv("LATE_API_KEY")
    project.write("config/app.env", f"LATE_API_KEY={TOKEN}")
    project.write("vault", TOKEN)
    code = f"import dotenv, os\ndef answer(text): raise RuntimeError({loading})"
    finished = project.suite(code, world=world, repeats=1).run()
    assert "[secret:LATE_API_KEY]" in finished.err
    assert TOKEN.encode() not in project.stored_bytes() + finished.out.encode()


@pytest.mark.parametrize(
    ("name", "value", "is_hidden"),
    [
        ("SORT_KEY", "Kundennummer", False),
        ("AUTH_PROVIDER", "microsoft", False),
        ("TABLE", "partition_key=order_date", False),
        ("FAVOURITE_MONKEY", "capuchin", False),
        ("DB_PASSWORD", "sonnenblume", True),
        ("MAPS_KEY", TOKEN, True),
        ("MODEL_ACCESS", f"sk-proj-{TOKEN}", True),
    ],
)
def test_a_plain_word_that_the_target_sets_is_hidden_only_under_a_name_that_is_sure(name, value, is_hidden):
    secrets = Secrets()
    secrets.add_found({name: value})
    assert (secrets.hide(value) != value) is is_hidden


def test_a_password_with_a_slash_is_hidden_and_a_port_is_not_a_password():
    secrets = Secrets()
    secrets.add_named(
        {"DB": f"postgresql://app:a/{TOKEN}@db/app", "PAGE": "https://example.test:8080/users/@me"}
    )
    assert secrets.hide(f"a/{TOKEN} 8080/users/") == "[secret:DB] 8080/users/"
