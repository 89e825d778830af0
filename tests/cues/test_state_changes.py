import pytest

from segmenter import Page
from segmenter.cues.controls.state_changes import changes_state, opens_an_editor

SITE = "https://shop.example.org"


@pytest.mark.parametrize(
    "path",
    """/logout /accounts/logout/ /user/sign_out /LogOff.aspx /wp-login.php?action=logout /index.php?mode=logout
    /item/7/delete /admin/book/7/delete/ /delete_item.php?id=7 /deleteComment?id=7 /list?delete=7 /list?do=remove&id=7
    /?add-to-cart=7 /cart/add/7 /basket/add?id=7 /cart.php?action=add_to_cart /index.php?route=checkout/cart/add&id=7
    /checkout/cart/add/uenc/x/product/7/ /wishlist/index/add/7 /vote?id=7&how=up /post/7/upvote /unsubscribe/abc
    /wiki/Special:UserLogout /w/index.php?title=Special:UserLogout /abmelden /deconnexion /%E5%88%A0%E9%99%A4/7
    /api/delete?id=7 /post.php?action=trash&_wpnonce=1a2b""".split(),
)
def test_an_address_that_acts(path):
    assert changes_state(SITE + path)


@pytest.mark.parametrize(
    "path",
    """/posts/how-to-delete-a-file /news/vote-on-the-budget-delayed /admin/garage/car/7/change/ /votes/2024/17
    /watch?v=abc /report/7 /wiki/Delete /docs/remove.html /project/logout/ /search?q=delete /people/del-shannon
    /products/golf-cart /products/laundry-basket-7 /cart /list?deleted=0 /list?remove=0 /item/7/edit /order/7
    /archive/2020 /book/like-water /index.php?action=view&id=7 /remove-stains.php /voter/7 /models/7 /delete-old-logs
    /go?url=https%3A%2F%2Fshop.example.org%2F7&add2cart=https%3A%2F%2Fstats.example.org%2F""".split(),
)
def test_an_address_that_only_shows(path):
    assert not changes_state(SITE + path)


def link_acts(html):
    page = Page(html, SITE)
    node = page.find("a")[0]
    return changes_state(page.link_url(node), node, page.text_of(node))


@pytest.mark.parametrize(
    "html",
    [
        '<a href="/x/7">Delete</a>',
        '<a href="/x/7">Add to basket</a>',
        '<a href="/x/7" title="Add Amber lamp 7 to your wishlist"><i></i></a>',
        '<a href="/x">Log out</a>',
        '<a href="/x/7">In den Warenkorb</a>',
        '<a href="/x/7">В корзину</a>',
        '<a href="/item/7" data-method="delete">Lamp</a>',
        '<a href="/x/7" onclick="return confirm(\'Sure?\')">Go</a>',
        '<a href="/x/7" class="button add_to_cart_button">$5</a>',
        '<a href="/x/7" title="Delete record"><i></i></a>',
        '<a href="/x/7"><img src="x.png" alt="Remove"></a>',
        '<a href="/x/7"><i class="fa fa-trash"></i></a>',
        '<a href="/x/7"><span class="sr-only">Unsubscribe</span></a>',
        '<a href="/item/7/like">Like</a>',
        '<a href="/hide?id=7">hide</a>',
        '<a href="/item/7/follow"><i></i></a>',
    ],
)
def test_a_link_that_acts(html):
    assert link_acts(html)


@pytest.mark.parametrize(
    "html",
    [
        '<a href="/ticket/7">Delete button does nothing</a>',
        '<a href="/ticket/7">Cannot log out</a>',
        '<a href="/wiki/Delete">Delete</a>',
        '<a href="/watch?v=7">A lamp is made</a>',
        '<a href="/watch?v=7"><img src="7.jpg"></a>',
        '<a href="/item/7">Like</a>',
        '<a href="/book/details/?id=7" title="View Record"><span class="fa fa-eye"></span></a>',
    ],
)
def test_a_link_that_only_shows(html):
    assert not link_acts(html)


@pytest.mark.parametrize(
    ("path", "label", "opens"),
    [
        ("/b/edit/?id=4", "Edit Record", True),
        ("/b/new", "Create", True),
        ("/b/4/edit", "Salt", False),
        ("/news", "New", False),
    ],
)
def test_a_link_to_an_editor(path, label, opens):
    [link] = Page(f"<a href={path}>{label}</a>").find("a")
    assert opens_an_editor(path, link, label) is opens


def test_a_route_is_judged_as_a_path_is():
    routes = ("#/contract/7", "#/contract/7/delete", "#!/logout", "#delete")
    assert [changes_state(f"https://shop.example.org/app{route}") for route in routes] == [False, True, True, False]
