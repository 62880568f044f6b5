"""Routes of the API that answer at once and store nothing."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from unseen.analysis.forecast.result import Plan
from unseen.analysis.options import Options, Questions, check_limits, parse_options
from unseen.analysis.shape.result import TreePrediction
from unseen.limits import MAX_ITEMS
from unseen.prediction import predict_tree
from unseen.report.plans import answered
from unseen.web.api import ANALYSES
from unseen.web.dependencies import TheService
from unseen.web.openapi import ANY_REQUEST, problems

router = APIRouter(tags=["Questions"], responses=ANY_REQUEST | problems(503))


class PlanQuery(Questions):
    sample: str | None = Field(default=None, description="A sample's name. By default the pool, or the only sample.")


class TreeQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    n: int = Field(ge=1, le=MAX_ITEMS, description="Items.")
    k: int = Field(ge=1, le=MAX_ITEMS, description="Categories seen.")
    realizations: Annotated[int, Options.model_fields["realizations"]]
    tolerance: Annotated[float, Options.model_fields["tolerance"]]
    seed: Annotated[int, Options.model_fields["seed"]]


@router.get(ANALYSES + "/{id}/plan", response_description="The answers.", responses=problems(404, 409))
async def plan(id: str, query: Annotated[PlanQuery, Query()], service: TheService) -> Plan:
    """How much more to sample, from the stored forecast."""
    questions = Questions(**query.model_dump(exclude={"sample"}))
    return await service.results.of_sample(await service.get(id), query.sample, answered, questions)


@router.get("/api/v1/tree", response_description="The prediction.")
async def tree(query: Annotated[TreeQuery, Query()], service: TheService) -> TreePrediction:
    """What the random tree expects of n items in k categories, with no other data."""
    options = parse_options(query.model_dump(exclude={"n", "k"}))
    check_limits(options, service.settings)
    return await service.call(predict_tree, query.n, query.k, options)
