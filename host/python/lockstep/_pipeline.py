"""A pipeline: its model, its events, and checks of a target against it."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from _lockstep import native
from _lockstep.native import Error

from ._event import Event, Ports, pack_ports, require_ports, to_constants
from ._function import Function, run_function
from ._layout import Layout
from ._options import Names, Option, Path, as_names, as_settings, as_text, warn
from ._report import Report
from ._scoreboard import Scoreboard
from ._words import Array, to_packed

#: A detector's own file, a vector set, "PORT=FILE" or an event by port; or a list of such.
Inputs: TypeAlias = Path | Ports | Iterable[Path] | Iterable[Ports]
#: How many events to generate, or the inputs that hold them.
Events: TypeAlias = int | Inputs

_DEFAULT_EVENTS = 100


class Pipeline:
    """A pipeline with its settings and conditions. `lockstep.open` gives one."""

    def __init__(
        self,
        name: Path,
        /,
        *,
        conditions: Path | None = None,
        stage: str | None = None,
        **settings: Option,
    ) -> None:
        self._native = native.Pipeline(os.fspath(name), as_settings(settings), conditions, stage)
        self._source = self._native.source
        self._conditions = conditions and os.path.abspath(conditions)
        self._stage = stage
        self.name = self._native.name
        #: The settings that were given.
        self.settings: Mapping[str, Option] = settings
        #: The layout of each input port.
        self.inputs = {port.name: Layout(port) for port in self._native.inputs()}
        #: The layout of each output port, those that are made only on request included.
        self.outputs = {port.name: Layout(port) for port in self._native.outputs()}
        #: The stages' names, each after those whose outputs it reads.
        self.stages = self._native.stages()
        #: The conditions and settings, as the words that firmware is given.
        self.constants = to_constants(self._native.constants())
        self._output_widths = {name: port.width for name, port in self.outputs.items()}
        self._widths = {name: port.width for name, port in self.inputs.items()}
        self._widths |= self._output_widths
        # A model runs one event at a time, so each thread or forked process takes its own.
        self._idle_models: defaultdict[object, list[tuple[native.Model, frozenset[str]]]]
        self._idle_models = defaultdict(list)

    def __repr__(self) -> str:
        return f"<Pipeline {self.name}: {', '.join(self.inputs)} -> {', '.join(self.outputs)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return self._reopening(self._stage), ()

    def stage(self, name: str) -> "Pipeline":
        """One of its stages, as a pipeline whose inputs are that stage's."""
        return self._reopening(name)()

    def model(self, event: Ports, /, ports: Names = ()) -> dict[str, Array]:
        """Runs the reference on one event, which has every input, and gives its outputs.

        They are those that a run compares, or else those of the stages that `ports` need.
        """
        ports = ports if isinstance(ports, str) else tuple(ports)
        idle = self._idle_models[os.getpid(), ports]
        try:
            model, needed = opened = idle.pop()
        except IndexError:
            model = native.Model(self._native, as_names(ports))
            model, needed = opened = model, frozenset(model.inputs)
        if not isinstance(event, dict) or event.keys() != needed:
            require_ports(event, self.inputs, "inputs")
            if lacking := needed - event.keys():
                raise Error(f"the event lacks the input {', '.join(sorted(lacking))}")
        outputs = model.run(event, to_packed)
        idle.append(opened)
        return outputs

    def events(
        self,
        events: Events = _DEFAULT_EVENTS,
        *,
        seed: int | None = None,
        fuzz: bool = False,
        **reading: Option,
    ) -> Iterator[Event]:
        """Generates this many events, or reads those of a file or a vector set, one at a time.

        A seed gives the events of `lockstep run --seed`. With `fuzz`, they aim at limits and rare
        branches. `reading` is as for `read`, and applies to "PORT=FILE".
        """
        stepper = self._steps(events, fuzz, (), reading, seed=seed)
        constants = to_constants(stepper.constants())
        warn(
            f"these events go with another {name} than this pipeline's, which model() uses: "
            "open it with their conditions and settings"
            for name, words in constants.items()
            if not np.array_equal(words, self.constants.get(name, words))
        )
        inputs = iter(stepper.only_inputs().next_inputs, None)
        return (Event(event, constants) for event in inputs)

    def scoreboard(
        self,
        events: Events = _DEFAULT_EVENTS,
        *,
        seed: int | None = None,
        fuzz: bool = False,
        ports: Names = (),
        known: Path | None = None,
        **reading: Option,
    ) -> Scoreboard:
        """A `Scoreboard` of these `ports`, for the events that `events` would give."""
        stepper = self._steps(events, fuzz, ports, reading, seed=seed, known=known)
        return Scoreboard(stepper, self._output_widths)

    def run(
        self,
        target: Function | str | None = None,
        events: Events = _DEFAULT_EVENTS,
        *,
        seed: int | None = None,
        ports: Names = (),
        known: Path | None = None,
        out: Path | None = None,
        **reading: Option,
    ) -> Report:
        """Sends events through the reference and a target, and compares every output.

        The target is a function from an `Event` to its outputs by port, or a shell command as for
        `--exec`. With none, it is the design or the kernels that the pipeline names. `known` is a
        file of known failures, and `out` a folder for the events and the first failures.
        """
        count, inputs = _count_or_inputs(events)
        check = self._check(inputs, reading, ports, events=count, seed=seed, known=known, out=out)
        report = self._run(check, target)
        warn(report.warnings)
        return report

    def fuzz(
        self,
        target: Function | str | None = None,
        inputs: Inputs | None = None,
        *,
        time: float | None = None,
        events: int | None = None,
        seed: int | None = None,
        ports: Names = (),
        thorough: bool = False,
        keep_going: bool = False,
        known: Path | None = None,
        out: Path | None = None,
        **reading: Option,
    ) -> Report:
        """Searches for an event that the target gets wrong, and shrinks it.

        The target is as for `run`. The search starts from `inputs`, if there are any, and ends
        after `time` seconds or this many `events`; with neither, after 10 seconds. The failure is
        in the report's `shrunk`, and is saved as a vector set if `out` names a folder.
        """
        search = time, thorough, keep_going
        check = self._check(
            inputs, reading, ports, events=events, seed=seed, search=search, known=known, out=out
        )
        report = self._run(check, target)
        warn(report.warnings)
        return report

    def _reopening(self, stage: str | None) -> "partial[Pipeline]":
        settings: dict[str, Any] = {"conditions": self._conditions, "stage": stage, **self.settings}
        return partial(Pipeline, self._source, **settings)

    def _run(self, check: native.Check, target: Function | str | None) -> Report:
        if callable(target):
            return Report(run_function(check, target, self._output_widths))
        return Report(check.run(target))

    def _steps(
        self,
        events: Events,
        fuzz: bool,
        ports: Names,
        reading: Mapping[str, Option],
        **options: Any,
    ) -> native.Stepper:
        count, inputs = _count_or_inputs(events)
        if fuzz and count is None:
            raise Error("fuzz=True generates events, so give their number")
        search = (None, False, False) if fuzz else None
        return self._check(inputs, reading, ports, events=count, search=search, **options).steps()

    def _check(
        self, inputs: Any, reading: Mapping[str, Option], ports: Names, **options: Any
    ) -> native.Check:
        files, held = [], []
        if inputs is not None:
            for one in [inputs] if isinstance(inputs, str | os.PathLike | Mapping) else inputs:
                if isinstance(one, str | os.PathLike):
                    files.append(os.fspath(one))
                else:
                    held.append(pack_ports(one, self._widths, "ports"))
            if not files and not held:
                raise Error("the inputs hold no event")
        options |= {"reading": as_text(reading), "ports": as_names(ports)}
        return native.Check(self._native, files=files, held=held, **options)


def open(
    name: Path, /, *, conditions: Path | None = None, stage: str | None = None, **settings: Option
) -> Pipeline:
    """Opens "pixel", "f150", "ecal" or a pipeline file. `settings` are those of `--set`.

    `conditions` is the file of its cabling map, geometry or calibration. With `stage`, the pipeline
    is that stage alone.
    """
    return Pipeline(name, conditions=conditions, stage=stage, **settings)


def _count_or_inputs(events: Events) -> tuple[int | None, Inputs | None]:
    return (int(events), None) if isinstance(events, int | np.integer) else (None, events)
