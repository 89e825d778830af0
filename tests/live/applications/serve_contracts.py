"""Django's admin site, for a visitor who may only look: contracts, each with its payments on its page."""

import json
import sys
import types
from pathlib import Path

import django
from django.conf import settings
from hosting import host

folder, rows = Path(sys.argv[1]), json.loads(Path(sys.argv[2]).read_text())
folder.mkdir()
sys.modules["register"] = app = types.ModuleType("register")
app.__path__ = [str(folder)]
PARTS = ["admin", "auth", "contenttypes", "sessions", "messages"]
CONTEXT = ["django.template.context_processors.request", "django.contrib.auth.context_processors.auth"]
settings.configure(
    SECRET_KEY="for a test",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    STATIC_URL="/static/",
    INSTALLED_APPS=[*(f"django.contrib.{part}" for part in PARTS), "register"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / "register.db"}},
    MIDDLEWARE=[f"{__name__}.as_visitor"],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {"context_processors": CONTEXT},
        }
    ],
)
django.setup()

from django.contrib import admin  # noqa: E402
from django.contrib.auth.models import AnonymousUser  # noqa: E402
from django.contrib.contenttypes.models import ContentType  # noqa: E402
from django.core.wsgi import get_wsgi_application  # noqa: E402
from django.db import connection, models  # noqa: E402
from django.urls import path  # noqa: E402


class Contract(models.Model):
    title = models.CharField(max_length=99)
    supplier = models.CharField(max_length=99)
    officer = models.CharField(max_length=99)

    class Meta:
        app_label = "register"

    def __str__(self):
        return self.title


class Payment(models.Model):
    contract = models.ForeignKey(Contract, models.CASCADE)
    voucher = models.CharField(max_length=20)
    purpose = models.CharField(max_length=99)
    amount = models.CharField(max_length=20)

    class Meta:
        app_label = "register"

    def __str__(self):
        return ""


class Payments(admin.TabularInline):
    model = Payment


class Visitor(AnonymousUser):
    is_active = is_staff = True

    def has_perm(self, perm, obj=None):
        return ".view_" in perm

    def has_module_perms(self, module):
        return module == "register"


def as_visitor(respond):
    def handle(request):
        request.user = Visitor()
        return respond(request)

    return handle


shown = {"list_display": ["title", "supplier"], "ordering": ["id"], "list_per_page": 10}
admin.site.register(Contract, inlines=[Payments], **shown)
urlpatterns = [path("", admin.site.urls)]
with connection.schema_editor() as editor:
    for model in (ContentType, Contract, Payment):
        editor.create_model(model)
for row in rows:
    payments = row.pop("payments")
    contract = Contract.objects.create(**row)
    Payment.objects.bulk_create(Payment(contract=contract, **payment) for payment in payments)
host(get_wsgi_application())
