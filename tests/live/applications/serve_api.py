"""Django REST framework over a table of contracts, with each of its three kinds of paging. Takes a file of rows."""

import json
import sys
import tempfile
from pathlib import Path

import django
from django.conf import settings
from hosting import host

folder = tempfile.TemporaryDirectory(dir=Path(sys.argv[1]).parent)
settings.configure(
    ALLOWED_HOSTS=["127.0.0.1"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{folder.name}/data.db"}},
    INSTALLED_APPS=["django.contrib.contenttypes", "django.contrib.auth", "rest_framework"],
    REST_FRAMEWORK={"PAGE_SIZE": 20, "DEFAULT_AUTHENTICATION_CLASSES": []},
    ROOT_URLCONF=__name__,
    SECRET_KEY="for a test",
    STATIC_URL="/static/",
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}],
)
django.setup()


def routes():
    from django.db import connection, models
    from rest_framework import pagination, routers, serializers, viewsets

    class Contract(models.Model):
        ref = models.TextField()
        title = models.TextField()
        supplier = models.TextField()
        amount = models.TextField()

        class Meta:
            app_label = "register"
            ordering = ("id",)

    class Whole(serializers.HyperlinkedModelSerializer):
        officer = serializers.SerializerMethodField()

        class Meta:
            model = Contract
            fields = ("url", "ref", "title", "supplier", "amount", "officer")

        def get_officer(self, contract):
            return f"Officer of {contract.ref}"

    class Brief(Whole):
        class Meta(Whole.Meta):
            fields = Whole.Meta.fields[:-1]

    class Contracts(viewsets.ModelViewSet):
        queryset = Contract.objects.all()

        def get_serializer_class(self):
            return Brief if self.action == "list" else Whole

    class ByCursor(pagination.CursorPagination):
        ordering = "id"

    with connection.schema_editor() as editor:
        editor.create_model(Contract)
    Contract.objects.bulk_create(Contract(**row) for row in json.loads(Path(sys.argv[1]).read_text()))
    router = routers.SimpleRouter()
    pagers = {
        "contract": pagination.PageNumberPagination,
        "offset": pagination.LimitOffsetPagination,
        "cursor": ByCursor,
    }
    for name, pager in pagers.items():
        router.register(name, type(name, (Contracts,), {"pagination_class": pager}), basename=name)
    return router.urls


urlpatterns = routes()

if __name__ == "__main__":
    from django.core.wsgi import get_wsgi_application

    host(get_wsgi_application())
