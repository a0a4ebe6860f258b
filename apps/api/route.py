"""What all routes have in common."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, cast

from django.db.models import QuerySet
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django_filters import FilterSet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.models import Scope, Token, User

from . import body, paging, query
from .inputs import Body


class Route(GenericAPIView[Any]):
    http_method_names = ["get", "head", "post", "patch", "delete"]
    scopes: dict[str, Sequence[str]] = {}  # By method: a token needs any one of them.
    filterset_class: type[FilterSet] | None = None

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    @property
    def token(self) -> Token:
        return cast(Token, self.request.auth)

    def scopes_for(self, method: str) -> Sequence[str]:
        return self.scopes.get("GET" if method == "HEAD" else method, ())

    def parameters(self) -> list[str]:
        """The names that a GET's query string may hold."""
        filters = self.filterset_class.base_filters if self.filterset_class else ()
        return [*filters, *(paging.PARAMETERS if self.pagination_class else ())]

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        filters = self.filterset_class
        return query.checked(filters, self.request.query_params, queryset).qs if filters else queryset

    def chosen(self) -> dict[str, Any]:
        """The query string's checked values, for a route that has no rows to filter."""
        assert self.filterset_class
        return query.checked(self.filterset_class, self.request.query_params).form.cleaned_data

    @cached_property
    def sent(self) -> dict[str, Any]:
        return body.read_object(self.request._request)

    def read(self, shape: type[Body]) -> dict[str, Any]:
        """The body's checked fields. The caller sees to it that a 404 or a 403 comes before a 400."""
        checked = shape(data=self.sent)
        checked.is_valid(raise_exception=True)
        return checked.validated_data

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if request.method in self.allowed_methods:
            query.check_names(request.query_params, self.parameters() if request.method in ("GET", "HEAD") else ())

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        response = super().dispatch(request, *args, **kwargs)
        response["Cache-Control"] = "no-store"
        return response


class OpenRoute(Route):
    """Needs no token and no database."""

    authentication_classes = permission_classes = throttle_classes = ()
    schema = None


class ListRoute(Route):
    scopes = {"GET": [Scope.READ]}
    pagination_class = paging.Paging
    ordering: Sequence[str]  # No two rows may tie on all of these.

    def rows(self) -> QuerySet[Any]:
        """What the user may see."""
        raise NotImplementedError

    def describe(self, page: list[Any]) -> Iterable[Any]:
        return page

    def get(self, request: Request, **path: Any) -> Response:
        page = self.paginate_queryset(self.filter_queryset(self.rows()))
        return self.get_paginated_response(self.get_serializer(self.describe(list(page or ())), many=True).data)


def summarised(summary: str, **more: Any) -> Any:
    """Describes the `get` that a list inherits."""
    return extend_schema_view(get=extend_schema(summary=summary, **more))
