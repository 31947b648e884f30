"""A visitor who acts at random, and a plain model of what their workspace should then be.

The model knows a chain as a list of stages. It uses none of the app's edits, commands or history.
"""

import random
import re
from dataclasses import dataclass, replace
from urllib.parse import parse_qsl

from playwright.sync_api import expect

from browser.delays import delay, slow_line
from browser.driver import query, settle
from tfdata_playground.pipeline.notation import parse
from tfdata_playground.pipeline.presets import PRESETS
from tfdata_playground.stages import STAGES
from tfdata_playground.views import links
from tfdata_playground.views.links import PAGES

TABS = {title: page.tabs for title, page in PAGES.items()}
NUMBERS = parse(
    "range(stop=24); map(cost_ms=1, num_parallel_calls='AUTOTUNE'); cache; shuffle(buffer_size=8); "
    "batch(batch_size=4); prefetch(buffer_size=2)"
)
PHOTOS = parse(
    "sample(name='crops'); take(count=24); decode(num_parallel_calls=2); resize(height=16, width=16); cache; "
    "shuffle(buffer_size=8); batch(batch_size=4); prefetch(buffer_size=3)"
)
SCRIPT = """import tensorflow as tf
ds = tf.data.Dataset.range(24)
ds = ds.map(lambda x: x + 1, num_parallel_calls=2)
ds = ds.cache()
ds = ds.shuffle(8, seed=1)
ds = ds.batch(4)
ds = ds.prefetch(2)
"""
EXAMPLE = "Numbers: a small shuffle buffer"
FREE = ("cache", "shuffle", "prefetch", "batch")
"""Any order of these runs, below the other stages."""
SIZES = {"shuffle": "buffer_size", "batch": "batch_size", "prefetch": "buffer_size"}
SWITCHES = {"prefetch": {"prefetch"}, "cache": {"cache", "shuffle"}, "parallel calls": set()}
"""The kinds of stage that each may add, move or switch."""
OF_ONE_CHAIN = ("follow", "output", "shards", "reordered", "picked", "redraws", "swept", "box_order")
UNSEEN = object()
"""A state that was passed without being looked at."""


@dataclass(frozen=True)
class Stage:
    kind: str
    params: dict
    enabled: bool = True


@dataclass(frozen=True)
class State:
    """What Undo is about. The address says only by a key which scripts are open, so their cards are not compared."""

    chain: list[Stage]
    pinned: list[Stage] | None
    script: str | None


def stages(pipeline):
    return pipeline and [Stage(node.kind, node.params, node.enabled) for node in pipeline.chain()]


def read(address):
    workspace = links.decode(address[links.PARAMETER])
    view = workspace.view.model_dump(exclude={"switched_off"})
    return State(stages(workspace.pipeline), stages(workspace.pinned), address.get("script")), view


class Tab:
    """One of the browser's tabs. Its actions do not wait for the app, unless they depend on what it will show."""

    def __init__(self, page, app, draws: random.Random, start):
        self.page, self.draws, self.slides = page, draws, []
        slow_line(page, draws.randrange(1, 2**31 - 1))
        page.add_init_script("addEventListener('popstate', () => window.returnedTo = location.search, true)")
        pipeline = NUMBERS if isinstance(start, str) else start
        page.goto(f"{app.link(pipeline, step='simulated', step_ms=2, seconds=0.2)}&token={app.token}")
        if isinstance(start, str):
            page.get_by_role("button", name="Your script").click()
            page.get_by_label("A Python file").fill(start)
            page.get_by_role("button", name="Run it").click()
            page.wait_for_url(re.compile("script="))
            page.reload()
        settle(page)
        self.state, self.view = read(query(page))
        self.past, self.future = [], []
        self.cards_of = {self.state.script: ["range", "map", "cache", "shuffle", "batch", "prefetch"]}
        """For each script that has been seen, its cards."""
        delay(page, up=(0, 900), down=(0, 250))

    def act(self):
        """It returns the name of an action that was possible."""
        while True:
            (action,) = self.draws.choices(list(ACTIONS), list(ACTIONS.values()))
            if action(self) is not False:
                return action.__name__

    def check(self):
        page = self.page
        settle(page)
        state, view = read(query(page))
        if self.state is UNSEEN:
            self.state = state
        assert state == self.state, f"It is {state}\nand not {self.state}"
        assert view == self.view
        expect(page.get_by_role("button", name="Undo", exact=True)).to_be_enabled(enabled=bool(self.past))
        expect(page.get_by_role("button", name="Redo")).to_be_enabled(enabled=bool(self.future))
        if not state.script:
            expect(self.cards.locator(".title b")).to_have_text([stage.kind for stage in state.chain])
            switches = self.cards.get_by_role("switch").evaluate_all("all => all.map(each => each.checked)")
            assert switches == [stage.enabled for stage in state.chain[1:]]
        if self.place == "Timeline" and view["tab"] not in TABS["Timeline"][1:]:
            expect(page.get_by_role("switch", name="parallel calls")).to_be_visible()
        assert page.locator("p.headline.error, [data-testid=stException]").all_inner_texts() == []

    @property
    def cards(self):
        return self.page.locator("li.card")

    @property
    def kinds(self):
        if self.state.script:
            return self.cards_of.get(self.state.script, [])
        return [stage.kind for stage in self.state.chain]

    @property
    def place(self):
        return next((name for name in TABS if f"/{name.lower()}?" in self.page.url), "Build")

    def edited(self, state):
        if state != self.state:
            self.past, self.future = [*self.past[-99:], self.state], []
        self.state = state

    def chain_becomes(self, chain):
        self.edited(replace(self.state, chain=chain))

    def script_shows(self, kinds):
        """After an edit of a script, whose cards come from a worker."""
        settle(self.page)
        state, _ = read(query(self.page))
        assert state.script != self.state.script
        expect(self.cards.locator(".title b")).to_have_text(kinds)
        self.cards_of[state.script] = kinds
        self.edited(replace(self.state, script=state.script))

    def free_card(self, kinds=FREE):
        """The number of one, or `None`."""
        numbers = [number for number, kind in enumerate(self.kinds) if kind in kinds]
        if numbers and self.state.script:
            expect(self.cards.locator(".title b")).to_have_text(self.kinds)
        return self.draws.choice(numbers) if numbers else None

    def with_parameter(self, number, name, value):
        chain = list(self.state.chain)
        chain[number] = replace(chain[number], params={**chain[number].params, name: value})
        self.chain_becomes(chain)

    def go(self, name, tab=None):
        self.page.get_by_role("link", name=name).click()
        if TABS[name]:
            expect(self.page.get_by_role("tab", name=TABS[name][0], exact=True)).to_be_visible()
        self.page.wait_for_url(re.compile(rf"/{'' if name == 'Build' else name.lower()}\?"))
        if tab:
            self.choose_tab(name, tab)

    def choose_tab(self, name, tab):
        if tab != (self.view["tab"] if self.view["tab"] in TABS[name] else TABS[name][0]):
            self.view["tab"] = "" if tab == TABS[name][0] else tab
        self.page.get_by_role("tab", name=tab, exact=True).click()

    def type(self, field, value):
        field.fill(str(value))
        field.press("Enter")

    # Looking

    def open_a_page(self):
        self.go(self.draws.choice(list(TABS)))

    def open_a_tab(self):
        if not TABS[self.place]:
            return False
        return self.choose_tab(self.place, self.draws.choice(TABS[self.place]))

    def wait(self):
        self.page.wait_for_timeout(self.draws.choice([100, 400, 1500]))

    def open_share(self):
        self.page.get_by_role("button", name="Share").click()
        expect(self.page.get_by_text("This link holds")).to_be_visible()
        self.page.keyboard.press("Escape")

    def reload(self):
        self.check()
        self.page.reload()
        self.past, self.future = [], []
        self.check()

    def add_a_slide(self):
        if self.state.script or len(self.slides) >= 40:
            return False
        self.slides.append(f"Slide {self.draws.getrandbits(40):x}")
        self.check()
        self.page.get_by_role("button", name="Share").click()
        self.page.get_by_label("Caption").fill(self.slides[-1])
        self.page.get_by_role("button", name="Add as slide").click()
        expect(self.page.locator(f'input[value="{self.slides[-1]}"]')).to_have_count(0)
        return self.page.keyboard.press("Escape")

    # Settings

    def set_the_step(self):
        self.go("Timeline", "Overlap")
        slider = self.page.get_by_role("slider", name="Simulated step")
        slider.press("ArrowRight" if self.view["step_ms"] < 4 else "ArrowLeft")
        self.view["step_ms"] = float(slider.get_attribute("aria-valuetext"))

    def describe_a_dataset(self):
        self.go("Shuffle", "Size it")
        self.view["stored"]["classes"] = self.draws.randint(2, 99)
        self.type(self.page.get_by_role("spinbutton", name="Classes"), self.view["stored"]["classes"])

    def set_the_shards(self):
        self.go("TFRecord", "Write")
        sharding = self.view["records"]["sharding"]
        sharding.update(shards=self.draws.randint(1, 3), dealt=not sharding["dealt"])
        self.type(self.page.get_by_role("spinbutton", name="Shards"), sharding["shards"])
        self.page.get_by_role("switch", name="Deal in turn").click()

    # Edits

    def type_on_a_card(self):
        if (number := self.free_card(SIZES)) is None:
            return False
        head, name = self.cards.nth(number).locator(".name"), SIZES[self.kinds[number]]
        if head.get_attribute("aria-expanded") == "false":
            head.click()
        field = self.cards.nth(number).locator(f'[data-focus$=" {name}"]')
        value = self.draws.choice([each for each in range(2, 7) if str(each) != field.input_value()])
        self.type(field, value)
        if not self.state.script:
            return self.with_parameter(number, name, value)
        self.script_shows(self.kinds)
        return expect(self.cards.nth(number).locator(".title span")).to_contain_text(str(value))

    def move_a_card(self):
        number = self.free_card()
        if number is None or self.kinds[number - 1] not in FREE:
            return False
        self.cards.nth(number).locator(".name").press("Alt+ArrowUp")
        order = list(self.kinds if self.state.script else self.state.chain)
        order.insert(number - 1, order.pop(number))
        if not self.state.script and order == self.state.chain:  # two like cards have changed places
            self.past, self.future = [*self.past[-99:], self.state], []
        return self.script_shows(order) if self.state.script else self.chain_becomes(order)

    def delete_a_card(self):
        if (number := self.free_card(("cache", "prefetch", "shuffle"))) is None:
            return False
        self.cards.nth(number).locator(".name").press("Delete")
        rest = list(self.kinds if self.state.script else self.state.chain)
        del rest[number]
        return self.script_shows(rest) if self.state.script else self.chain_becomes(rest)

    def switch_a_card(self):
        if self.state.script or (number := self.free_card(("cache", "prefetch", "shuffle"))) is None:
            return False
        self.cards.nth(number).get_by_role("switch").click()
        chain = list(self.state.chain)
        chain[number] = replace(chain[number], enabled=not chain[number].enabled)
        return self.chain_becomes(chain)

    def add_a_card(self):
        if self.state.script or len(self.kinds) > 8:
            return False
        kind = self.draws.choice(["cache", "prefetch"])
        self.check()
        self.cards.last.locator(".name").press("Escape")
        self.page.get_by_role("button", name="Add stage").click()
        self.type(self.page.get_by_label("Search stages"), kind)
        self.chain_becomes([*self.state.chain, Stage(kind, STAGES[kind].defaults())])
        return self.check()

    def choose_an_example(self):
        chain = stages(PRESETS[EXAMPLE])
        if self.state.script or chain == self.state.chain:
            return False
        self.page.get_by_label("Examples").select_option(value=EXAMPLE)
        self.view |= links.View().model_dump(include=set(OF_ONE_CHAIN))
        self.chain_becomes(chain)
        return self.check()

    def slide_the_buffer(self):
        shuffles = [
            n for n, stage in enumerate(self.state.chain) if stage.kind == "shuffle" and stage.enabled
        ]
        if self.state.script or not shuffles:
            return False
        self.check()
        self.go("Shuffle", "Order")
        slider = self.page.get_by_role("slider", name="buffer_size")
        for _ in range(self.draws.randint(1, 2)):
            slider.press(
                "ArrowRight" if self.state.chain[shuffles[-1]].params["buffer_size"] < 8 else "ArrowLeft"
            )
            self.with_parameter(shuffles[-1], "buffer_size", int(slider.get_attribute("aria-valuetext")))
        return self.check()

    def turn_a_switch(self):
        self.check()
        self.go("Timeline", "Overlap")
        name = self.draws.choice(list(SWITCHES))
        switch = self.page.get_by_role("switch", name=name, exact=True)
        expect(self.page.get_by_role("switch", name="prefetch", exact=True)).to_be_enabled()
        if switch.is_disabled():
            return None
        before = self.state
        switch.click()
        if self.draws.random() < 0.5:
            switch.click()
            self.edited(UNSEEN)
            self.edited(before)
            return self.check()
        self.edited(UNSEEN)
        self.check()
        assert self.state != before
        assert _apart_from(self.state.chain, name) == _apart_from(before.chain, name)
        if self.draws.random() < 0.5 or before.script:
            self.open_a_tab()
            self.go("Timeline", "Overlap")
            switch.click()
            self.edited(before)
        return self.check()

    def compare(self):
        self.check()
        state = self.state
        if state.pinned is None:
            label, state = "Compare", replace(state, pinned=state.chain)
        elif state.script or self.draws.random() < 0.5 or state.chain == state.pinned:
            label, state = "Unpin A", replace(state, pinned=None)
        else:
            label, state = "Swap", replace(state, chain=state.pinned, pinned=state.chain)
        self.page.locator(".st-key-header").get_by_role("button", name=label).click()
        if state.script:  # the key is that of both scripts
            settle(self.page)
            state = replace(state, script=read(query(self.page))[0].script)
            self.cards_of[state.script] = self.kinds
        self.edited(state)
        self.check()

    def undo(self):
        return self._step(self.past, self.future, "Control+z")

    def redo(self):
        return self._step(self.future, self.past, "Control+Shift+z")

    def _step(self, source, destination, keys):
        if not source:
            return False
        self.page.get_by_role("button", name="Cards").focus()
        for _ in range(min(len(source), self.draws.randint(1, 2))):
            self.page.keyboard.press(keys)
            destination.append(self.state)
            self.state = source.pop()
        return self.check()

    def back(self):
        self.check()
        if not self.page.evaluate("navigation.canGoBack"):
            return False
        before = query(self.page)
        self.page.evaluate("window.returnedTo = null; history.back()")
        returned = dict(parse_qsl(self.page.wait_for_function("window.returnedTo").json_value()[1:]))
        state, self.view = read(returned)
        if state == self.state and _chains(returned) != _chains(before):  # like cards in another order
            self.past, self.future = [*self.past[-99:], self.state], []
        self.edited(state)
        return self.check()


def _chains(address):
    return links.decode(address[links.PARAMETER]).model_dump(exclude={"view"})


def _apart_from(chain, switch):
    others = [stage for stage in chain if stage.kind not in SWITCHES[switch]]
    if switch == "parallel calls":
        return [replace(stage, params={**stage.params, "num_parallel_calls": None}) for stage in others]
    return others


ACTIONS = {
    Tab.open_a_page: 16,
    Tab.open_a_tab: 16,
    Tab.wait: 6,
    Tab.open_share: 2,
    Tab.reload: 2,
    Tab.back: 4,
    Tab.add_a_slide: 1,
    Tab.set_the_step: 2,
    Tab.describe_a_dataset: 1,
    Tab.set_the_shards: 1,
    Tab.type_on_a_card: 4,
    Tab.move_a_card: 4,
    Tab.delete_a_card: 1,
    Tab.switch_a_card: 3,
    Tab.add_a_card: 1,
    Tab.choose_an_example: 0.5,
    Tab.slide_the_buffer: 2,
    Tab.turn_a_switch: 4,
    Tab.compare: 2,
    Tab.undo: 5,
    Tab.redo: 3,
}
