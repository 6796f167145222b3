"""A FastMCP server whose input is nested, as pydantic models make it."""

import asyncio
import datetime
from typing import Annotated, Literal

from fastmcp import Context, FastMCP
from pydantic import BaseModel, Field

mcp = FastMCP("orders", instructions="Takes orders for a small shop.")


class Line(BaseModel):
    sku: str = Field(pattern=r"^[A-Z]{3}-\d+$", description="The article's code, such as TEA-1.")
    quantity: int = Field(1, ge=1)


class Address(BaseModel):
    street: str
    country: Literal["DE", "FR", "NL"] = "DE"


class Card(BaseModel):
    kind: Literal["card"]
    number: int


class Invoice(BaseModel):
    kind: Literal["invoice"]
    due: datetime.date


class Order(BaseModel):
    lines: list[Line]
    payment: Annotated[Card | Invoice, Field(discriminator="kind")]
    ship_to: Address | None = None
    note: str | None = None


@mcp.tool
def place_order(order: Order) -> dict:
    """Place an order, and return what was given."""
    return order.model_dump(mode="json", exclude_unset=True)


@mcp.tool(annotations={"readOnlyHint": True})
async def count_stock(ctx: Context, shelves: int = 600) -> int:
    """Count the stock, one shelf at a time."""
    for shelf in range(shelves):
        await ctx.report_progress(shelf, shelves, f"shelf {shelf}")
        await asyncio.sleep(0.1)
    return shelves


@mcp.tool
def refund(cents: int) -> float:
    """Refund an amount, which fails for a zero."""
    return 100 / cents


mcp.run(show_banner=False)
