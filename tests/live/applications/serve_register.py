"""django-tables2 and django-filter behind Django's own login: FOLDER ROWS.json. /capped/ gives 50 rows at most.

While FOLDER/tonight.json exists, its "theme" is used, and the pages that it names "down" or "notice" fail.
"""

import json
import sys
from pathlib import Path

import django
from django.conf import settings
from hosting import host

folder, rows = Path(sys.argv[1]), json.loads(Path(sys.argv[2]).read_text())
folder.mkdir()
BASE = """{% load i18n %}{% get_current_language as code %}<!DOCTYPE html><html lang="{{ code }}"><meta charset="utf-8">
<title>Register</title><nav><a href="/">Register</a> <a href="/help/">Help</a>{% if user.is_authenticated %}
<form method="post" action="/logout/">{% csrf_token %}<button>Log out</button></form>{% endif %}</nav>
<main>{% block main %}{% endblock %}</main><footer>Published by the county</footer></html>"""
PAGES = {
    "registration/login.html": '<form method="post">{% csrf_token %}{{ form.as_p }}<button>Log in</button></form>',
    "list.html": """{% load django_tables2 %}<h1>Contracts</h1>
<form>{{ filter.form.as_p }}<button>Filter</button></form>
{% if is_capped %}<p>Only the first 50 matches are shown.</p>{% endif %}{% render_table table %}""",
    "cards.html": """<h2>Contracts</h2><section>{% for one in table.page.object_list.data %}<article class="card">
<p class="by">{{ one.supplier }}</p><h3><a href="/contract/{{ one.pk }}/">{{ one.title }}</a></h3><ul>
<li class="sum">{{ one.amount }}<li class="when">{{ one.signed }}<li class="no">{{ one.ref }}
<li class="seen">{{ one.reviewed }}</ul></article>{% endfor %}</section>{% if table.page.has_next %}
<a rel="next" href="?page={{ table.page.next_page_number }}">Next</a>{% endif %}""",
    "card.html": """<h2>{{ object.title }}</h2><div class="facts"><p><b>Department:</b> {{ object.department }}</p>
<p><b>Officer:</b> {{ object.officer }}</p></div>""",
    "notice.html": "<h1>Sorry</h1><p>The register is down for maintenance.</p>",
    "detail.html": """<h1>{{ object.title }}</h1><dl><dt>Officer</dt><dd>{{ object.officer }}</dd>
<dt>Department</dt><dd>{{ object.department }}</dd></dl>""",
}
TEMPLATES = {name: f'{{% extends "base" %}}{{% block main %}}{text}{{% endblock %}}' for name, text in PAGES.items()}
LOADERS = [
    ("django.template.loaders.locmem.Loader", {"base": BASE, **TEMPLATES}),
    "django.template.loaders.app_directories.Loader",
]
CONTEXT = ["django.template.context_processors.request", "django.contrib.auth.context_processors.auth"]
settings.configure(
    ALLOWED_HOSTS=["127.0.0.1"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / "register.db"}},
    INSTALLED_APPS=[
        *(f"django.contrib.{name}" for name in ("auth", "contenttypes", "sessions")),
        "django_tables2",
        "django_filters",
    ],
    LANGUAGE_CODE="en",
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.locale.LocaleMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
    ],
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    ROOT_URLCONF=__name__,
    SECRET_KEY="for a test",
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "OPTIONS": {"loaders": LOADERS, "context_processors": CONTEXT},
        }
    ],
    USE_THOUSAND_SEPARATOR=True,
)
django.setup()


def routes():
    import django_filters
    import django_tables2
    from django.contrib.auth import views
    from django.contrib.auth.mixins import LoginRequiredMixin
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.db import connection, models
    from django.http import HttpResponse
    from django.shortcuts import render
    from django.urls import path
    from django.views.generic import DetailView
    from django_filters.views import FilterView

    class Contract(models.Model):
        ref, title, supplier, officer, department, year, reviewed = (models.CharField(max_length=99) for _ in range(7))
        amount = models.DecimalField(max_digits=12, decimal_places=2)
        signed = models.DateField()

        class Meta:
            app_label = "register"
            ordering = ("id",)

    class Table(django_tables2.Table):
        title = django_tables2.Column(linkify=lambda record: f"/contract/{record.pk}/")
        signed = django_tables2.DateColumn(short=False)

        class Meta:
            model = Contract
            fields = ("ref", "title", "supplier", "amount", "signed", "reviewed")

    class Filter(django_filters.FilterSet):
        supplier = django_filters.CharFilter()
        department = django_filters.AllValuesFilter()
        year = django_filters.AllValuesFilter()
        signed = django_filters.DateFromToRangeFilter()

    class Tonight:
        def dispatch(self, request, **arguments):
            file = folder / "tonight.json"
            tonight = json.loads(file.read_text()) if file.exists() else {}
            if request.get_full_path() == tonight.get("down"):
                return HttpResponse("down", status=500)
            if request.get_full_path() == tonight.get("notice"):
                return render(request, "notice.html")
            if tonight.get("theme"):
                self.template_name = {"list.html": "cards.html", "detail.html": "card.html"}[self.template_name]
            return super().dispatch(request, **arguments)

    class Contracts(LoginRequiredMixin, Tonight, django_tables2.SingleTableMixin, FilterView):
        model, table_class, filterset_class, template_name = Contract, Table, Filter, "list.html"

    class Capped(Contracts):
        def get_table_data(self):
            return list(self.object_list[:50])

        def get_context_data(self, **more):
            return super().get_context_data(**more, is_capped=self.object_list.count() > 50)

    class Detail(LoginRequiredMixin, Tonight, DetailView):
        model, template_name = Contract, "detail.html"

    call_command("migrate", verbosity=0)
    with connection.schema_editor() as editor:
        editor.create_model(Contract)
    Contract.objects.bulk_create(Contract(**row) for row in rows)
    User.objects.create_user("clerk", password="s3same & öpen")
    return [
        path("", Contracts.as_view()),
        path("capped/", Capped.as_view()),
        path("contract/<int:pk>/", Detail.as_view()),
        path("accounts/login/", views.LoginView.as_view()),
        path("logout/", views.LogoutView.as_view()),
    ]


urlpatterns = routes()

if __name__ == "__main__":
    from django.core.wsgi import get_wsgi_application

    host(get_wsgi_application())
