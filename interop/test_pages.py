"""The doc site and the registry's pages, in headless Chromium."""

import base64
import json
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urldefrag, urljoin, urlparse

import pytest
from peers import CORPUS, ROOT, avrel
from playwright.sync_api import Browser, Page, expect, sync_playwright
from servers import Registry

HOSTILE = (
    "<script>document.title='run'</script> <img src=x onerror=alert(1)> [link](javascript:alert(1)) **b**"
)
ODD_SUBJECT = "../<b>a&b=c#d"


def order(*fields: dict[str, object]) -> str:
    line = {"type": "record", "name": "Line", "fields": [{"name": "sku", "type": "string"}]}
    lines = {"name": "lines", "type": {"type": "array", "items": line}, "doc": HOSTILE}
    return json.dumps({"type": "record", "name": "shop.Order", "doc": HOSTILE, "fields": [lines, *fields]})


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path="/usr/bin/chromium")


@pytest.fixture
def page(browser: Browser) -> Iterator[Page]:
    """Fails its test on any error in the console, any dialog, and any request to another host."""
    with browser.new_context() as context:
        page, faults = context.new_page(), []
        page.on("console", lambda it: it.type in ("error", "warning") and faults.append(it.text))
        page.on("pageerror", lambda it: faults.append(it))
        page.on("dialog", lambda it: faults.append(it.message))
        page.on(
            "request",
            lambda it: urlparse(it.url).hostname not in (None, "127.0.0.1") and faults.append(it.url),
        )
        yield page
    assert not faults


class Links(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.ids, self.targets = set(), set()
        self.feed(text)

    def handle_starttag(self, _: str, pairs: list[tuple[str, str | None]]) -> None:
        attributes = dict(pairs)
        self.ids.add(attributes.get("id"))
        self.targets.update(attributes[key] for key in ("href", "src") if key in attributes)


def crawl(start: str, read: object) -> int:
    """Follows every link within the site, and checks its fragment. Returns the number of files."""
    pages, pending, seen = {}, [start], {start}
    while pending:
        url, fragment = urldefrag(pending.pop())
        if url not in pages:
            text = read(url)
            pages[url] = Links(text if text.startswith("<!DOCTYPE") else "")
            found = {urljoin(url, it) for it in pages[url].targets if not re.match("https?:|mailto:", it)}
            pending += found - seen
            seen |= found
        assert not fragment or unquote(fragment) in pages[url].ids, f"{url}#{fragment}"
    return len(pages)


def search(page: Page, text: str) -> None:
    page.keyboard.press("/")
    page.keyboard.type(text)
    expect(page.get_by_role("option").first).to_be_visible()


def assert_stays_text(page: Page) -> None:
    expect(page.locator(".doc").first).to_contain_text("<script>document.title='run'</script> <img src=x")
    assert page.title() != "run"
    assert page.locator("main script, main img, a[href^=javascript]").count() == 0


def assert_fits_a_phone(page: Page) -> None:
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.locator("html").evaluate("it => it.scrollWidth") <= 360


@pytest.mark.parametrize(
    "tree",
    [CORPUS / "trees/radar", CORPUS / "trees/ga4gh/avdl", ROOT / "interop/codegen/schemas"],
    ids=lambda it: it.name,
)
def test_a_site_has_no_dead_links_and_no_page_that_nothing_leads_to(tree: Path, tmp_path: Path) -> None:
    avrel("doc", tree, "-o", tmp_path)
    reached = crawl(
        (tmp_path / "index.html").as_uri(), lambda url: Path(unquote(urlparse(url).path)).read_text()
    )
    assert reached == len(list(tmp_path.rglob("*.html"))) + len(["icon", "script", "style"])


def test_the_site_is_searched_and_browsed_by_keyboard(page: Page, tmp_path: Path) -> None:
    mapping = tmp_path / "mapping.json"
    mapping.write_text(json.dumps({"avroSchema": [json.loads(order())], "annotations": []}))
    (tmp_path / "order.avsc").write_text(order())
    avrel("doc", ROOT / "examples/shop", "-o", tmp_path / "shop")
    avrel("doc", tmp_path / "order.avsc", "--mapping", mapping, "-o", tmp_path / "hostile")

    page.goto((tmp_path / "shop/index.html").as_uri())
    search(page, "unit_pr")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(r"OrderLine\.html#field-unit_price$"))
    page.locator(":target").get_by_role("link", name="Money").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Money")
    page.locator("svg").get_by_role("link", name="OrderPlaced").click()
    expect(page.locator("main")).to_contain_text("Inherited from")
    assert_fits_a_phone(page)
    page.goto((tmp_path / "shop/index.html").as_uri() + "?q=without+waiting")
    expect(page.get_by_role("option")).to_contain_text("cancel")

    page.goto((tmp_path / "hostile/types/shop.Order.html").as_uri())
    assert_stays_text(page)
    search(page, "onerror")
    assert page.locator("#results img").count() == 0
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Tables").click()
    expect(page.locator("svg")).to_contain_text("Order_lines")


def fill(registry: Registry) -> None:
    connection = registry.connect()
    for schema in (order(), order({"name": "note", "type": "string", "default": ""})):
        assert connection.register("orders-value", schema)[0] == 200
    odd = "..%2F%3Cb%3Ea%26b%3Dc%23d"
    assert connection.register(odd, '["null", "string"]')[0] == 200
    assert connection.call("PUT", f"/config/{odd}", {"compatibility": "NONE"})[0] == 200


# The registry comes first, so that it outlives a page that may still be loading its icon.
def test_the_registry_is_browsed(registry: Registry, page: Page) -> None:
    fill(registry)
    response = page.goto(f"{registry.url}/ui")
    assert "default-src 'none'" in response.headers["content-security-policy"]
    assert crawl(page.url, lambda url: page.request.get(url, fail_on_status_code=True).text()) > 12
    page.get_by_role("link", name=ODD_SUBJECT).click()
    expect(page.get_by_role("note")).to_contain_text("NONE")

    search(page, "orders")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("orders-value")
    assert_stays_text(page)
    page.get_by_role("button", name="Compare").click()
    expect(page.locator(".added")).to_contain_text("note")
    page.go_back()
    page.locator(".fields").get_by_role("link", name="Line", exact=True).click()
    expect(page.locator("#field-sku")).to_be_visible()

    page.get_by_role("link", name="Check a new version").click()
    for schema, verdict in [
        (order({"name": "total", "type": "long"}), "has no default"),
        ('{"type": "</textarea>"', "would be refused"),
        (order(), "would be accepted"),
    ]:
        page.get_by_label("Schema, as JSON").fill(schema)
        page.get_by_role("button", name="Check").click()
        expect(page.locator("#verdict")).to_contain_text(verdict)
        expect(page.locator("textarea")).to_have_value(schema)
    assert registry.connect().get("/subjects/orders-value/versions") == [1, 2]

    page.get_by_role("link", name="History").click()
    expect(page.locator("main")).to_contain_text("Registered v2 with id 2")
    page.get_by_role("link", name="Subjects").click()
    assert_fits_a_phone(page)
    page.get_by_placeholder("Id or guid").fill("2")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="orders-value, version 2")).to_be_visible()


def test_the_pages_keep_to_a_users_rights(tmp_path: Path) -> None:
    with Registry(tmp_path / "store.sqlite") as registry:
        fill(registry)
    users = tmp_path / "users.toml"
    avrel(
        "registry",
        "add-user",
        "reader",
        "--credentials",
        users,
        "--read",
        "..",
        "--password-stdin",
        stdin=b"a password\n",
    )
    with Registry(tmp_path / "store.sqlite", "--credentials", users) as registry:

        def get(path: str, user: bytes = b"reader:a password") -> tuple[int, bytes]:
            connection = registry.connect()
            connection.request(
                "GET", f"/ui/{path}", headers={"Authorization": b"Basic " + base64.b64encode(user)}
            )
            response = connection.getresponse()
            return response.status, response.read()

        assert get("", b"reader:wrong")[0] == get("search-index.js", b"")[0] == 401
        for path in ("", "history", "search-index.js"):
            status, text = get(path)
            assert (status, b"%23d" in text, b"order" in text) == (200, True, False)
        assert get("subject?name=orders-value")[0] == get("diff?name=orders-value&from=1&to=2")[0] == 403
        assert get("id?id=1")[0] == 404
        assert b"sku" not in get("check?name=orders-value")[1]
