"""Run in the applications' own environment: FOLDER ROWS.json. Prints its port, then each request."""

import json
import sys
from pathlib import Path

from flask import Flask
from flask_admin import Admin
from flask_admin.contrib.sqla import ModelView
from flask_admin.menu import MenuLink
from flask_admin.model.template import LinkRowAction
from flask_sqlalchemy import SQLAlchemy
from hosting import host

folder, rows = Path(sys.argv[1]), json.loads(Path(sys.argv[2]).read_text())
folder.mkdir()
app = Flask(__name__)
app.config.update(SECRET_KEY="test", SQLALCHEMY_DATABASE_URI=f"sqlite:///{folder / 'books.db'}")
db = SQLAlchemy(app)


class Book(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    title = db.Column(db.String)
    author = db.Column(db.String)
    year = db.Column(db.Integer)
    shelf = db.Column(db.String)


class Books(ModelView):
    can_view_details = True
    page_size = 10
    column_default_sort = "id"
    column_list = ("title", "author", "year")
    column_details_list = ("title", "author", "year", "shelf")
    column_searchable_list = ("title",)
    column_filters = ("author", "year", "shelf")
    column_extra_row_actions = [LinkRowAction("fa fa-times", "/remove/{row_id}")]  # noqa: RUF012


@app.route("/remove/<int:number>")
def remove(number):
    """A link that really deletes, as careless sites have."""
    db.session.delete(db.session.get(Book, number))
    db.session.commit()
    return "Removed"


with app.app_context():
    db.create_all()
    db.session.add_all(Book(**row) for row in rows)
    db.session.commit()
admin = Admin(app)
admin.add_view(Books(Book, db))
admin.add_link(MenuLink("Log out", "/logout"))
host(app)
