"""`compare`: two live endpoints, asked the same questions at the same time."""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace

from ..errors import UsageError
from ..http.secrets import KeyFinder
from ..identity.baselines.questions import prompts_for
from ..identity.depths import DEPTHS
from ..probes import opening_request
from ..probes.gateway_text import GatewayText
from ..wire.urls import Endpoint
from .job import Job, setup_for
from .options import Options, check_name
from .results import Comparison, judge_comparison
from .sifter import Sifter

_FEWEST_REPLIES = 2
_OPENING = 2
"""Kept back on each side for finding its protocol."""


class Compare(Job):
    kind = "compare"

    def __init__(
        self,
        url: str,
        model: str,
        options: Options,
        other_url: str | None,
        other_model: str | None,
        other_api_key: str | None,
    ) -> None:
        if other_url is None and other_model is None and other_api_key is None:
            raise UsageError(
                "Say what to compare with: --other-model, --other-url or both.",
                "请用 --other-model 或 --other-url 指明要和谁比较。",
            )
        # Either side's key may have been pasted into what the other side is sent.
        finder = KeyFinder([options.api_key, other_api_key], options.headers.values())
        finder.refuse("URL", url, other_url)
        finder.refuse("--model", model, options.request_model)
        finder.refuse("--other-model", other_model)
        finder.refuse("--questions", *options.questions)
        prompts = prompts_for(options.questions)
        most = DEPTHS[options.depth].compare_requests
        a_side = min(most, (options.max_requests or 2 * most) // 2) - _OPENING
        setup = replace(
            setup_for(model, options),
            only=(),
            prompts=prompts,
            peers=1,
            peer_samples=max(0, a_side) // len(prompts),
        )
        super().__init__(url, model, options, setup, [other_model or model])
        self.skipped.clear()
        self.session.sifter = Sifter(GatewayText(only_open_requests=True))
        self.plan[opening_request(setup).id.probe] += 2
        same_host = Endpoint.parse(other_url or url).origin == self.client.endpoint.origin
        other_options = replace(
            options,
            api_key=other_api_key or (options.api_key if same_host else None),
            headers=options.headers if same_host else {},
            query=options.query if same_host else {},
        )
        name = check_name("--other-model", other_model or self.model)
        self.peer_url = self.add_peer(other_url or url, name, other_options).address

    def _default_requests(self) -> int:
        return 2 * DEPTHS[self.options.depth].compare_requests

    def _work(self) -> None:
        self.open()
        self.open_peer(self.session.peers[0])
        self.stop_unless_room_for(2 * _FEWEST_REPLIES * len(self.setup.prompts))
        self.session.run_probes(self.probes, self.setup)

    def run(self) -> Comparison:
        with closing(self.session):
            self.gather(self._work)
        return judge_comparison(self.evidence())
