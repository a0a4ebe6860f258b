openapi: 3.0.3
info:
  title: quotaportal
  version: '1'
  description: 'Request, approve and audit Kubernetes namespace quotas. Create a token
    on the portal''s tokens page, and send it as `X-API-Key: TOKEN` or `Authorization:
    Bearer TOKEN`. Quantities and ids are strings. Fields, routes and enumerations
    may grow.'
paths:
  /api/v1/adoptions/:
    get:
      operationId: adoptions_list
      description: 'Scope: `read`.'
      summary: List the Profiles that wait for adoption, by name
      parameters:
      - name: cluster
        in: query
        description: Cluster
        schema:
          type: string
          minLength: 1
      - name: cursor
        in: query
        description: Follow `next` instead of setting this.
        schema:
          type: string
      - name: expiring
        in: query
        description: Has a grant that ends soon
        schema:
          type: string
          minLength: 1
          enum:
          - 'true'
          - 'false'
          - '1'
          - '0'
      - name: near_limit
        in: query
        description: Near a limit
        schema:
          type: string
          minLength: 1
          enum:
          - 'true'
          - 'false'
          - '1'
          - '0'
      - name: overridden
        in: query
        description: Overridden
        schema:
          type: string
          minLength: 1
          enum:
          - 'true'
          - 'false'
          - '1'
          - '0'
      - name: page_size
        in: query
        schema:
          type: integer
          minimum: 1
          maximum: 1000
          default: 100
      - name: problem
        in: query
        description: Has a problem
        schema:
          type: string
          minLength: 1
          enum:
          - 'true'
          - 'false'
          - '1'
          - '0'
      - name: search
        in: query
        description: Name or owner
        schema:
          type: string
          minLength: 1
      - name: unlimited
        in: query
        description: Has no limit on
        schema:
          type: string
          minLength: 1
      - name: warning
        in: query
        description: Has a warning
        schema:
          type: string
          minLength: 1
          enum:
          - 'true'
          - 'false'
          - '1'
          - '0'
      tags:
      - adoptions
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedWaitingAdoptionList'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
    post:
      operationId: adoptions_create
      description: 'Scope: `admin`.'
      summary: Adopt many Profiles, with a result for each
      tags:
      - adoptions
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AdoptionChoices'
            examples:
              Example:
                value:
                  profiles:
                  - name: census-archive
                  quota: keep
        required: true
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AdoptedMany'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/audit/:
    get:
      operationId: audit_list
      description: 'Scope: `read`.'
      summary: List the audit events that you see, newest first
      parameters:
      - name: action
        in: query
        description: Action
        schema:
          type: string
          minLength: 1
          enum:
          - request.submitted
          - request.edited
          - request.commented
          - request.questioned
          - request.assigned
          - request.withdrawn
          - request.endorsed
          - request.approved
          - request.denied
          - request.moved
          - request.delayed
          - request.started
          - request.overtaken
          - request.applied
          - request.amended
          - request.reclaimed
          - request.review_asked
          - request.review_unanswered
          - request.kept
          - request.expired
          - request.ended
          - request.revoked
          - batch.granted
          - batch.amended
          - batch.revoked
          - overstay.began
          - overstay.stopped
          - overstay.not_stopped
          - overstay.ended
          - label.written
          - label.repaired
          - label.set_outside
          - label.committed
          - label.conflict
          - label.reset
          - override.written
          - override.repaired
          - override.set_outside
          - override.committed
          - override.conflict
          - quota.created
          - quota.written
          - quota.repaired
          - quota.recreated
          - quota.deleted
          - drift.conflict
          - drift.summary
          - write.refused
          - profile.held
          - profile.adopted
          - profile.deleted
          - delivery.resent
          - delivery.dismissed
          - token.created
          - token.revoked
          - account.created
          - account.changed
      - name: actor
        in: query
        description: Actor
        schema:
          type: string
          minLength: 1
      - name: cluster
        in: query
        description: Cluster
        schema:
          type: string
          minLength: 1
      - name: cursor
        in: query
        description: Follow `next` instead of setting this.
        schema:
          type: string
      - name: page_size
        in: query
        schema:
          type: integer
          minimum: 1
          maximum: 1000
          default: 100
      - name: profile
        in: query
        description: Profile
        schema:
          type: string
          minLength: 1
      - name: request
        in: query
        description: Request
        schema:
          type: string
          minLength: 1
          format: uuid
      - name: since
        in: query
        description: 'Since: a time with its zone, or a whole day in UTC'
        schema:
          type: string
          minLength: 1
          anyOf:
          - format: date-time
          - format: date
      - name: until
        in: query
        description: 'Until: a time with its zone, or a whole day in UTC'
        schema:
          type: string
          minLength: 1
          anyOf:
          - format: date-time
          - format: date
      tags:
      - audit
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedEventList'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/audit/export.csv:
    get:
      operationId: audit_export.csv_retrieve
      description: 'Scope: `read`.'
      summary: Download the audit events that you see, oldest first
      parameters:
      - name: action
        in: query
        description: Action
        schema:
          type: string
          minLength: 1
          enum:
          - request.submitted
          - request.edited
          - request.commented
          - request.questioned
          - request.assigned
          - request.withdrawn
          - request.endorsed
          - request.approved
          - request.denied
          - request.moved
          - request.delayed
          - request.started
          - request.overtaken
          - request.applied
          - request.amended
          - request.reclaimed
          - request.review_asked
          - request.review_unanswered
          - request.kept
          - request.expired
          - request.ended
          - request.revoked
          - batch.granted
          - batch.amended
          - batch.revoked
          - overstay.began
          - overstay.stopped
          - overstay.not_stopped
          - overstay.ended
          - label.written
          - label.repaired
          - label.set_outside
          - label.committed
          - label.conflict
          - label.reset
          - override.written
          - override.repaired
          - override.set_outside
          - override.committed
          - override.conflict
          - quota.created
          - quota.written
          - quota.repaired
          - quota.recreated
          - quota.deleted
          - drift.conflict
          - drift.summary
          - write.refused
          - profile.held
          - profile.adopted
          - profile.deleted
          - delivery.resent
          - delivery.dismissed
          - token.created
          - token.revoked
          - account.created
          - account.changed
      - name: actor
        in: query
        description: Actor
        schema:
          type: string
          minLength: 1
      - name: cluster
        in: query
        description: Cluster
        schema:
          type: string
          minLength: 1
      - name: profile
        in: query
        description: Profile
        schema:
          type: string
          minLength: 1
      - name: request
        in: query
        description: Request
        schema:
          type: string
          minLength: 1
          format: uuid
      - name: since
        in: query
        description: 'Since: a time with its zone, or a whole day in UTC'
        schema:
          type: string
          minLength: 1
          anyOf:
          - format: date-time
          - format: date
      - name: until
        in: query
        description: 'Until: a time with its zone, or a whole day in UTC'
        schema:
          type: string
          minLength: 1
          anyOf:
          - format: date-time
          - format: date
      tags:
      - audit
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            text/csv:
              schema:
                type: string
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/audit/export.jsonl:
    get:
      operationId: audit_export.jsonl_retrieve
      description: 'Scope: `read`.'
      summary: Download the audit events that you see, oldest first
      parameters:
      - name: action
        in: query
        description: Action
        schema:
          type: string
          minLength: 1
          enum:
          - request.submitted
          - request.edited
          - request.commented
          - request.questioned
          - request.assigned
          - request.withdrawn
          - request.endorsed
          - request.approved
          - request.denied
          - request.moved
          - request.delayed
          - request.started
          - request.overtaken
          - request.applied
          - request.amended
          - request.reclaimed
          - request.review_asked
          - request.review_unanswered
          - request.kept
          - request.expired
          - request.ended
          - request.revoked
          - batch.granted
          - batch.amended
          - batch.revoked
          - overstay.began
          - overstay.stopped
          - overstay.not_stopped
          - overstay.ended
          - label.written
          - label.repaired
          - label.set_outside
          - label.committed
          - label.conflict
          - label.reset
          - override.written
          - override.repaired
          - override.set_outside
          - override.committed
          - override.conflict
          - quota.created
          - quota.written
          - quota.repaired
          - quota.recreated
          - quota.deleted
          - drift.conflict
          - drift.summary
          - write.refused
          - profile.held
          - profile.adopted
          - profile.deleted
          - delivery.resent
          - delivery.dismissed
          - token.created
          - token.revoked
          - account.created
          - account.changed
      - name: actor
        in: query
        description: Actor
        schema:
          type: string
          minLength: 1
      - name: cluster
        in: query
        description: Cluster
        schema:
          type: string
          minLength: 1
      - name: profile
        in: query
        description: Profile
        schema:
          type: string
          minLength: 1
      - name: request
        in: query
        description: Request
        schema:
          type: string
          minLength: 1
          format: uuid
      - name: since
        in: query
        description: 'Since: a time with its zone, or a whole day in UTC'
        schema:
          type: string
          minLength: 1
          anyOf:
          - format: date-time
          - format: date
      - name: until
        in: query
        description: 'Until: a time with its zone, or a whole day in UTC'
        schema:
          type: string
          minLength: 1
          anyOf:
          - format: date-time
          - format: date
      tags:
      - audit
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/x-ndjson:
              schema:
                type: string
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/capacity/:
    get:
      operationId: capacity_retrieve
      description: 'Scope: `read`.'
      summary: Show what each cluster holds, uses, grants and is asked for
      tags:
      - capacity
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AllCapacity'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/deliveries/:
    get:
      operationId: deliveries_list
      description: 'Scope: `read`.'
      summary: List the mail and webhooks whose last try failed, newest first
      parameters:
      - name: cursor
        in: query
        description: Follow `next` instead of setting this.
        schema:
          type: string
      - name: page_size
        in: query
        schema:
          type: integer
          minimum: 1
          maximum: 1000
          default: 100
      tags:
      - deliveries
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedDeliveryList'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/deliveries/{id}/dismiss/:
    post:
      operationId: deliveries_dismiss_create
      description: 'Scope: `admin`.'
      summary: Dismiss a failed delivery, so that it is never sent
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - deliveries
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dismissed'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/deliveries/{id}/resend/:
    post:
      operationId: deliveries_resend_create
      description: 'Scope: `admin`.'
      summary: Send a failed delivery again
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - deliveries
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Resent'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/deliveries/dismiss/:
    post:
      operationId: deliveries_dismiss_all
      description: 'Scope: `admin`.'
      summary: Dismiss all failed deliveries
      tags:
      - deliveries
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dismissed'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/deliveries/resend/:
    post:
      operationId: deliveries_resend_all
      description: 'Scope: `admin`.'
      summary: Send all failed deliveries again
      tags:
      - deliveries
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Resent'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/explain/:
    post:
      operationId: explain_create
      description: 'Scope: `read`.'
      summary: Find quota refusals in any text
      tags:
      - explain
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Paste'
            examples:
              Example:
                value:
                  text: 'exceeded quota: quotas, requested: pods=1, used: pods=100,
                    limited: pods=100'
        required: true
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Explanation'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/export/kustomization.yaml:
    get:
      operationId: export_kustomization.yaml_retrieve
      description: 'Scope: `read`.'
      summary: Download a cluster's quota labels in force, to commit
      parameters:
      - name: cluster
        in: query
        description: Cluster
        schema:
          type: string
          minLength: 1
      - name: standing
        in: query
        description: Leave out temporary grants
        schema:
          type: string
          minLength: 1
          enum:
          - 'true'
          - 'false'
          - '1'
          - '0'
      tags:
      - export
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/yaml:
              schema:
                type: object
                additionalProperties: {}
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/export/labels.json:
    get:
      operationId: export_labels.json_retrieve
      description: 'Scope: `read`.'
      summary: Download a cluster's quota labels in force, to commit
      parameters:
      - name: cluster
        in: query
        description: Cluster
        schema:
          type: string
          minLength: 1
      - name: standing
        in: query
        description: Leave out temporary grants
        schema:
          type: string
          minLength: 1
          enum:
          - 'true'
          - 'false'
          - '1'
          - '0'
      tags:
      - export
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                type: object
                additionalProperties: {}
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/fit/:
    post:
      operationId: fit_create
      description: 'Scope: `read`.'
      summary: Predict whether workloads fit a Profile's namespace
      tags:
      - fit
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Workloads'
            examples:
              Example:
                value:
                  profile: vision
                  manifest:
                    kind: Pod
                    spec:
                      containers:
                      - name: main
                        resources:
                          limits:
                            cpu: 8
                            memory: 32G
        required: true
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Fit'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/fleet/:
    get:
      operationId: fleet_retrieve
      description: 'Scope: `read`.'
      summary: Add up the limits and use of the Profiles that you see
      parameters:
      - name: cluster
        in: query
        description: Cluster
        schema:
          type: string
          minLength: 1
      - name: expiring
        in: query
        description: Has a grant that ends soon
        schema:
          type: string
          minLength: 1
          enum:
          - 'true'
          - 'false'
          - '1'
          - '0'
      - name: near_limit
        in: query
        description: Near a limit
        schema:
          type: string
          minLength: 1
          enum:
          - 'true'
          - 'false'
          - '1'
          - '0'
      - name: overridden
        in: query
        description: Overridden
        schema:
          type: string
          minLength: 1
          enum:
          - 'true'
          - 'false'
          - '1'
          - '0'
      - name: problem
        in: query
        description: Has a problem
        schema:
          type: string
          minLength: 1
          enum:
          - 'true'
          - 'false'
          - '1'
          - '0'
      - name: search
        in: query
        description: Name or owner
        schema:
          type: string
          minLength: 1
      - name: unlimited
        in: query
        description: Has no limit on
        schema:
          type: string
          minLength: 1
      - name: warning
        in: query
        description: Has a warning
        schema:
          type: string
          minLength: 1
          enum:
          - 'true'
          - 'false'
          - '1'
          - '0'
      tags:
      - fleet
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Totals'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/grants/:
    post:
      operationId: grants_create
      description: 'Scope: `decide`.'
      summary: Grant quota with no request, to one namespace or many
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: Per user. A repeat gives the first request again; the same key
          with another body is a 409.
      tags:
      - grants
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/DirectGrants'
            examples:
              Example:
                value:
                  profiles:
                  - name: vision
                  resources:
                    pods: '120'
                  days: 7
                  reason: A workshop
        required: true
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/BatchResults'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/grants/{batch}/amend/:
    post:
      operationId: grants_amend_create
      description: 'Scope: `decide`.'
      summary: Give all the grants of a batch a new end
      parameters:
      - in: path
        name: batch
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - grants
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewEnd'
            examples:
              Example:
                value:
                  days: 120
                  comment: The term was extended
        required: true
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/GrantResults'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/grants/{batch}/revoke/:
    post:
      operationId: grants_revoke_create
      description: 'Scope: `decide`.'
      summary: Take back all the grants of a batch
      parameters:
      - in: path
        name: batch
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - grants
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/BatchRevocation'
            examples:
              Example:
                value:
                  comment: The course was cancelled
        required: true
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/GrantResults'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/health/:
    get:
      operationId: health_retrieve
      description: 'Scope: `read`.'
      summary: Show how the clusters, the workers and notifications are doing
      tags:
      - health
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/idle/:
    get:
      operationId: idle_list
      description: 'Scope: `read`.'
      summary: List the grants that you see whose use has stayed far below them
      parameters:
      - name: cluster
        in: query
        description: Cluster
        schema:
          type: string
          minLength: 1
      - name: cursor
        in: query
        description: Follow `next` instead of setting this.
        schema:
          type: string
      - name: page_size
        in: query
        schema:
          type: integer
          minimum: 1
          maximum: 1000
          default: 100
      - name: profile
        in: query
        description: Profile
        schema:
          type: string
          minLength: 1
      - name: resource
        in: query
        description: Resource
        schema:
          type: string
          minLength: 1
      tags:
      - idle
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedIdleList'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/inbox/:
    get:
      operationId: inbox_list
      description: 'Scope: `read`.'
      summary: List the pending requests that you may decide, oldest first
      parameters:
      - name: assignee
        in: query
        description: Assigned to
        schema:
          type: string
          minLength: 1
      - name: awaits_answer
        in: query
        description: Waits for an answer
        schema:
          type: string
          minLength: 1
          enum:
          - 'true'
          - 'false'
          - '1'
          - '0'
      - name: batch
        in: query
        description: Batch
        schema:
          type: string
          minLength: 1
          format: uuid
      - name: cluster
        in: query
        description: Cluster
        schema:
          type: string
          minLength: 1
      - name: cursor
        in: query
        description: Follow `next` instead of setting this.
        schema:
          type: string
      - name: page_size
        in: query
        schema:
          type: integer
          minimum: 1
          maximum: 1000
          default: 100
      - name: profile
        in: query
        description: Profile
        schema:
          type: string
          minLength: 1
      - name: requester
        in: query
        description: Requester
        schema:
          type: string
          minLength: 1
      - name: resource
        in: query
        description: Resource
        schema:
          type: string
          minLength: 1
      - name: review
        in: query
        description: Under review
        schema:
          type: string
          minLength: 1
          enum:
          - 'true'
          - 'false'
          - '1'
          - '0'
      - name: search
        in: query
        description: Word in a reason or comment
        schema:
          type: string
          minLength: 1
      - name: status
        in: query
        description: Status
        schema:
          type: string
          minLength: 1
          enum:
          - pending
          - approved
          - applied
          - denied
          - withdrawn
          - expired
          - revoked
      tags:
      - inbox
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedRequestList'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/me/:
    get:
      operationId: me_retrieve
      description: 'Scope: `read` or `request` or `decide` or `admin` or `tokens`.'
      summary: Show who you are, your roles, and the token that you called with
      tags:
      - me
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Identity'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/me/settings/:
    get:
      operationId: me_settings_retrieve
      description: 'Scope: `read`.'
      summary: Show your time zone, your language and the e-mail that you turned off
      tags:
      - me
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/OwnSettings'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
    patch:
      operationId: me_settings_partial_update
      description: 'Scope: `request` or `decide`.'
      summary: Change your settings
      tags:
      - me
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedSettingsChange'
            examples:
              Example:
                value:
                  time_zone: America/Toronto
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/OwnSettings'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/plan/:
    get:
      operationId: plan_retrieve
      description: 'Scope: `read`.'
      summary: Show what a writing mode would change in a cluster
      parameters:
      - name: cluster
        in: query
        description: Cluster
        schema:
          type: string
          minLength: 1
      - name: mode
        in: query
        description: Mode; by default, manage
        schema:
          type: string
          minLength: 1
          enum:
          - manage
          - kubeflow
      tags:
      - plan
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ClusterPlan'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/pools/:
    get:
      operationId: pools_retrieve
      description: 'Scope: `read`.'
      summary: List the pools that you see, with what each holds now
      tags:
      - pools
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PoolList'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/pools/{name}/:
    get:
      operationId: pool_retrieve
      description: 'Scope: `read`.'
      summary: Show what a pool holds now
      parameters:
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - pools
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Pool'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/pools/{name}/calendar/:
    get:
      operationId: pools_calendar_retrieve
      description: 'Scope: `read`.'
      summary: Show what a pool holds of one resource over time
      parameters:
      - in: path
        name: name
        schema:
          type: string
        required: true
      - name: resource
        in: query
        description: Resource; needed if the pool limits several
        schema:
          type: string
          minLength: 1
      - name: since
        in: query
        description: 'Since; by default, now: a time with its zone, or a whole day
          in UTC'
        schema:
          type: string
          minLength: 1
          anyOf:
          - format: date-time
          - format: date
      - name: until
        in: query
        description: 'Until; by default, for ever: a time with its zone, or a whole
          day in UTC'
        schema:
          type: string
          minLength: 1
          anyOf:
          - format: date-time
          - format: date
      tags:
      - pools
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PoolCalendar'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/profiles/:
    get:
      operationId: profiles_list
      description: 'Scope: `read`.'
      summary: List the Profiles that you see, by name
      parameters:
      - name: cluster
        in: query
        description: Cluster
        schema:
          type: string
          minLength: 1
      - name: cursor
        in: query
        description: Follow `next` instead of setting this.
        schema:
          type: string
      - name: expiring
        in: query
        description: Has a grant that ends soon
        schema:
          type: string
          minLength: 1
          enum:
          - 'true'
          - 'false'
          - '1'
          - '0'
      - name: near_limit
        in: query
        description: Near a limit
        schema:
          type: string
          minLength: 1
          enum:
          - 'true'
          - 'false'
          - '1'
          - '0'
      - name: overridden
        in: query
        description: Overridden
        schema:
          type: string
          minLength: 1
          enum:
          - 'true'
          - 'false'
          - '1'
          - '0'
      - name: page_size
        in: query
        schema:
          type: integer
          minimum: 1
          maximum: 1000
          default: 100
      - name: problem
        in: query
        description: Has a problem
        schema:
          type: string
          minLength: 1
          enum:
          - 'true'
          - 'false'
          - '1'
          - '0'
      - name: search
        in: query
        description: Name or owner
        schema:
          type: string
          minLength: 1
      - name: unlimited
        in: query
        description: Has no limit on
        schema:
          type: string
          minLength: 1
      - name: warning
        in: query
        description: Has a warning
        schema:
          type: string
          minLength: 1
          enum:
          - 'true'
          - 'false'
          - '1'
          - '0'
      tags:
      - profiles
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedProfileList'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/profiles/{cluster}/{name}/:
    get:
      operationId: profiles_retrieve
      description: 'Scope: `read`.'
      summary: Show a Profile's limits, use, problems and warnings
      parameters:
      - in: path
        name: cluster
        schema:
          type: string
        required: true
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - profiles
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Profile'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/profiles/{cluster}/{name}/adoption/:
    get:
      operationId: profiles_adoption_retrieve
      description: 'Scope: `read`.'
      summary: Show what adopting a Profile or its quota would do
      parameters:
      - in: path
        name: cluster
        schema:
          type: string
        required: true
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - profiles
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AdoptionPreview'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
    post:
      operationId: profiles_adoption_create
      description: 'Scope: `admin`.'
      summary: Adopt a held Profile, or a quota that was there first
      parameters:
      - in: path
        name: cluster
        schema:
          type: string
        required: true
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - profiles
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AdoptionChoice'
            examples:
              Example:
                value:
                  quota: keep
                  comment: These values were agreed before the portal
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Profile'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/profiles/{cluster}/{name}/at/:
    get:
      operationId: profiles_at_retrieve
      description: 'Scope: `read`.'
      summary: Show what a Profile's quota was at a moment, and which decision made
        it so
      parameters:
      - in: path
        name: cluster
        schema:
          type: string
        required: true
      - in: path
        name: name
        schema:
          type: string
        required: true
      - in: query
        name: time
        schema:
          type: string
          format: date-time
        description: By default, now.
      tags:
      - profiles
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PastQuota'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/profiles/{cluster}/{name}/give-back/:
    post:
      operationId: profiles_give_back_create
      description: 'Scope: `request`.'
      summary: Lower what grants gave your namespace
      parameters:
      - in: path
        name: cluster
        schema:
          type: string
        required: true
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - profiles
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Returned'
            examples:
              Example:
                value:
                  resources:
                    limits.cpu: '80'
        required: true
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ChangedGrants'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/profiles/{cluster}/{name}/limits/:
    get:
      operationId: profiles_limits_retrieve
      description: 'Scope: `read`.'
      summary: List the past and scheduled changes of a Profile's limits
      parameters:
      - in: path
        name: cluster
        schema:
          type: string
        required: true
      - in: path
        name: name
        schema:
          type: string
        required: true
      - in: query
        name: since
        schema:
          type: string
          format: date-time
        description: By default, 30 days ago.
      tags:
      - profiles
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Courses'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/profiles/{cluster}/{name}/measured/:
    get:
      operationId: profiles_measured_retrieve
      description: 'Scope: `read`.'
      summary: Show a Profile's measured use over the last 7 days
      parameters:
      - in: path
        name: cluster
        schema:
          type: string
        required: true
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - profiles
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MeasuredWeek'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/profiles/{cluster}/{name}/reset/:
    post:
      operationId: profiles_reset_create
      description: 'Scope: `admin`.'
      summary: Reset a label that was raised outside
      parameters:
      - in: path
        name: cluster
        schema:
          type: string
        required: true
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - profiles
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/LabelReset'
            examples:
              Example:
                value:
                  resource: requests.nvidia.com/gpu
                  comment: Only 6 were approved
        required: true
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Profile'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/profiles/{cluster}/{name}/usage/:
    get:
      operationId: profiles_usage_retrieve
      description: 'Scope: `read`.'
      summary: List a Profile's peaks of quota use
      parameters:
      - in: path
        name: cluster
        schema:
          type: string
        required: true
      - in: path
        name: name
        schema:
          type: string
        required: true
      - in: query
        name: since
        schema:
          type: string
          format: date-time
        description: By default, 30 days ago.
      tags:
      - profiles
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UsageHistory'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/profiles/{cluster}/{name}/workloads/:
    get:
      operationId: profiles_workloads_retrieve
      description: 'Scope: `read`.'
      summary: List what holds a Profile's quota, and what waits for it
      parameters:
      - in: path
        name: cluster
        schema:
          type: string
        required: true
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - profiles
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WhatRuns'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/requests/:
    get:
      operationId: requests_list
      description: 'Scope: `read`.'
      summary: List the requests that you see, newest first
      parameters:
      - name: assignee
        in: query
        description: Assigned to
        schema:
          type: string
          minLength: 1
      - name: awaits_answer
        in: query
        description: Waits for an answer
        schema:
          type: string
          minLength: 1
          enum:
          - 'true'
          - 'false'
          - '1'
          - '0'
      - name: batch
        in: query
        description: Batch
        schema:
          type: string
          minLength: 1
          format: uuid
      - name: cluster
        in: query
        description: Cluster
        schema:
          type: string
          minLength: 1
      - name: cursor
        in: query
        description: Follow `next` instead of setting this.
        schema:
          type: string
      - name: page_size
        in: query
        schema:
          type: integer
          minimum: 1
          maximum: 1000
          default: 100
      - name: profile
        in: query
        description: Profile
        schema:
          type: string
          minLength: 1
      - name: requester
        in: query
        description: Requester
        schema:
          type: string
          minLength: 1
      - name: resource
        in: query
        description: Resource
        schema:
          type: string
          minLength: 1
      - name: review
        in: query
        description: Under review
        schema:
          type: string
          minLength: 1
          enum:
          - 'true'
          - 'false'
          - '1'
          - '0'
      - name: search
        in: query
        description: Word in a reason or comment
        schema:
          type: string
          minLength: 1
      - name: status
        in: query
        description: Status
        schema:
          type: string
          minLength: 1
          enum:
          - pending
          - approved
          - applied
          - denied
          - withdrawn
          - expired
          - revoked
      tags:
      - requests
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedRequestList'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
    post:
      operationId: requests_create
      description: 'Scope: `request`.'
      summary: Ask for new limits
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: Per user. A repeat gives the first request again; the same key
          with another body is a 409.
      tags:
      - requests
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Submission'
            examples:
              Example:
                value:
                  profile: vision
                  resources:
                    requests.nvidia.com/gpu: '8'
                  reason: Training a larger model
        required: true
      security:
      - token: []
      - apiKey: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Request'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/requests/{id}/:
    get:
      operationId: requests_retrieve
      description: 'Scope: `read`.'
      summary: Show a request
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - requests
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Request'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
    patch:
      operationId: requests_partial_update
      description: 'Scope: `request`.'
      summary: Edit your pending request
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - requests
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedEdit'
            examples:
              Example:
                value:
                  reason: Training two larger models
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Request'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/requests/{id}/amend/:
    post:
      operationId: requests_amend_create
      description: 'Scope: `decide`.'
      summary: Change a grant. Where two must approve, the answer is a pending request
        that will take its place
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - requests
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Amendment'
            examples:
              Example:
                value:
                  days: 14
                  comment: The deadline has moved
        required: true
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Request'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/requests/{id}/approve/:
    post:
      operationId: requests_approve_create
      description: 'Scope: `decide`.'
      summary: Approve a pending request
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - requests
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Approval'
            examples:
              Example:
                value:
                  comment: There is room this month
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Request'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/requests/{id}/ask/:
    post:
      operationId: requests_ask_create
      description: 'Scope: `decide`.'
      summary: Ask the requester a question
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - requests
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Question'
            examples:
              Example:
                value:
                  comment: Which model is this for?
        required: true
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Request'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/requests/{id}/assign/:
    post:
      operationId: requests_assign_create
      description: 'Scope: `decide`.'
      summary: Say who is to decide a pending request
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - requests
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Assignment'
            examples:
              Example:
                value:
                  assignee: approver@example.org
        required: true
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Request'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/requests/{id}/comments/:
    get:
      operationId: requests_comments_list
      description: 'Scope: `read`.'
      summary: List what was said on a request and with its decisions, oldest first
      parameters:
      - name: cursor
        in: query
        description: Follow `next` instead of setting this.
        schema:
          type: string
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        required: true
      - name: page_size
        in: query
        schema:
          type: integer
          minimum: 1
          maximum: 1000
          default: 100
      tags:
      - requests
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedCommentList'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
    post:
      operationId: requests_comments_create
      description: 'Scope: `request` or `decide`.'
      summary: Comment on a request
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - requests
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewComment'
            examples:
              Example:
                value:
                  comment: For how long do you need this?
        required: true
      security:
      - token: []
      - apiKey: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Comment'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/requests/{id}/deny/:
    post:
      operationId: requests_deny_create
      description: 'Scope: `decide`.'
      summary: Deny a pending request
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - requests
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Refusal'
            examples:
              Example:
                value:
                  comment: No GPUs are free until March
        required: true
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Request'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/requests/{id}/end/:
    post:
      operationId: requests_end_create
      description: 'Scope: `request`.'
      summary: End your temporary grant early
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - requests
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Withdrawal'
            examples:
              Example:
                value:
                  comment: The training finished early
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Request'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/requests/{id}/keep/:
    post:
      operationId: requests_keep_create
      description: 'Scope: `request`.'
      summary: Say that a grant under review is still needed
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - requests
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Question'
            examples:
              Example:
                value:
                  comment: We retrain every month
        required: true
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Request'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/requests/{id}/reclaim/:
    post:
      operationId: requests_reclaim_create
      description: 'Scope: `decide`.'
      summary: End or lower a grant at a later moment
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - requests
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Reclaiming'
            examples:
              Example:
                value:
                  at: '2030-01-31T09:00:00Z'
                  comment: These GPUs go to the spring course
        required: true
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Request'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/requests/{id}/renew/:
    post:
      operationId: requests_renew_create
      description: 'Scope: `request`.'
      summary: Ask for a temporary grant again, from its end
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - requests
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Renewal'
            examples:
              Example:
                value:
                  reason: The training needs longer
      security:
      - token: []
      - apiKey: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Request'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/requests/{id}/revoke/:
    post:
      operationId: requests_revoke_create
      description: 'Scope: `decide`.'
      summary: Take back a grant
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - requests
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Refusal'
            examples:
              Example:
                value:
                  comment: Unused for a month
        required: true
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Request'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/requests/{id}/rollout/:
    get:
      operationId: requests_rollout_retrieve
      description: 'Scope: `read`.'
      summary: Show what approving a pending override would do
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - requests
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/OverrideEffect'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/requests/{id}/withdraw/:
    post:
      operationId: requests_withdraw_create
      description: 'Scope: `request`.'
      summary: Withdraw your pending request, or as an owner one whose requester has
        left
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - requests
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Withdrawal'
            examples:
              Example:
                value:
                  comment: No longer needed
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Request'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/requests/decide/:
    post:
      operationId: requests_decide_create
      description: 'Scope: `decide`.'
      summary: Approve or deny many requests, with a result for each
      tags:
      - requests
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Decisions'
            examples:
              Example:
                value:
                  decision: approve
                  requests:
                  - id: 3fa85f64-5717-4562-b3fc-2c963f66afa6
        required: true
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Outcomes'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/requests/preview/:
    post:
      operationId: requests_preview_create
      description: 'Scope: `request`.'
      summary: Tell how a request would be decided, without making it
      tags:
      - requests
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Draft'
            examples:
              Example:
                value:
                  profile: vision
                  resources:
                    pods: '150'
                  days: 7
        required: true
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Forecast'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/resources/:
    get:
      operationId: resources_retrieve
      description: 'Scope: `read`.'
      summary: List the resources that this site puts quota on
      tags:
      - resources
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Catalog'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/showback/:
    get:
      operationId: showback_retrieve
      description: |-
        Days and months are in the time zone of your account, or else UTC.

        Scope: `read`.
      summary: Sum limits, use and cost over a period
      parameters:
      - name: by
        in: query
        description: By; by default, profile
        schema:
          type: string
          minLength: 1
          enum:
          - profile
          - pool
      - name: cluster
        in: query
        description: Cluster
        schema:
          type: string
          minLength: 1
      - name: month
        in: query
        description: 'In place of since and until: a month such as 2027-01, or last'
        schema:
          type: string
          minLength: 1
      - name: name
        in: query
        description: The name of one Profile or pool
        schema:
          type: string
          minLength: 1
      - name: resource
        in: query
        description: Resource
        schema:
          type: string
          minLength: 1
      - name: since
        in: query
        description: 'Since; by default, the start of this month: a time with its
          zone, or a whole day in UTC'
        schema:
          type: string
          minLength: 1
          anyOf:
          - format: date-time
          - format: date
      - name: until
        in: query
        description: 'Until; by default, now: a time with its zone, or a whole day
          in UTC'
        schema:
          type: string
          minLength: 1
          anyOf:
          - format: date-time
          - format: date
      tags:
      - showback
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ShowbackAnswer'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/showback.csv:
    get:
      operationId: showback.csv_retrieve
      description: |-
        Days and months are in the time zone of your account, or else UTC.

        Scope: `read`.
      summary: Download limits, use and cost over a period
      parameters:
      - name: by
        in: query
        description: By; by default, profile
        schema:
          type: string
          minLength: 1
          enum:
          - profile
          - pool
      - name: cluster
        in: query
        description: Cluster
        schema:
          type: string
          minLength: 1
      - name: month
        in: query
        description: 'In place of since and until: a month such as 2027-01, or last'
        schema:
          type: string
          minLength: 1
      - name: name
        in: query
        description: The name of one Profile or pool
        schema:
          type: string
          minLength: 1
      - name: resource
        in: query
        description: Resource
        schema:
          type: string
          minLength: 1
      - name: since
        in: query
        description: 'Since; by default, the start of this month: a time with its
          zone, or a whole day in UTC'
        schema:
          type: string
          minLength: 1
          anyOf:
          - format: date-time
          - format: date
      - name: until
        in: query
        description: 'Until; by default, now: a time with its zone, or a whole day
          in UTC'
        schema:
          type: string
          minLength: 1
          anyOf:
          - format: date-time
          - format: date
      tags:
      - showback.csv
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            text/csv:
              schema:
                type: string
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/targets/:
    get:
      operationId: targets_list
      description: 'Scope: `read`.'
      summary: List the objects whose containers can be resized
      parameters:
      - name: cluster
        in: query
        description: Cluster
        schema:
          type: string
          minLength: 1
      - name: cursor
        in: query
        description: Follow `next` instead of setting this.
        schema:
          type: string
      - name: namespace
        in: query
        description: Namespace
        schema:
          type: string
          minLength: 1
      - name: page_size
        in: query
        schema:
          type: integer
          minimum: 1
          maximum: 1000
          default: 100
      - name: search
        in: query
        description: Name or kind
        schema:
          type: string
          minLength: 1
      tags:
      - targets
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedTargetList'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/targets/{cluster}/{namespace}/{kind}/{name}/:
    get:
      operationId: targets_retrieve
      description: 'Scope: `read`.'
      summary: Show a target and its containers
      parameters:
      - in: path
        name: cluster
        schema:
          type: string
        required: true
      - in: path
        name: kind
        schema:
          type: string
        required: true
      - in: path
        name: name
        schema:
          type: string
        required: true
      - in: path
        name: namespace
        schema:
          type: string
        required: true
      tags:
      - targets
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Target'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/targets/{cluster}/{namespace}/{kind}/{name}/requests/:
    post:
      operationId: targets_requests_create
      description: 'Scope: `request`.'
      summary: Ask to override a target's container resources
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: Per user. A repeat gives the first request again; the same key
          with another body is a 409.
      - in: path
        name: cluster
        schema:
          type: string
        required: true
      - in: path
        name: kind
        schema:
          type: string
        required: true
      - in: path
        name: name
        schema:
          type: string
        required: true
      - in: path
        name: namespace
        schema:
          type: string
        required: true
      tags:
      - targets
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Resizing'
            examples:
              Example:
                value:
                  containers:
                  - container: webhook
                    requests:
                      memory: 20Mi
                    limits:
                      cpu: 400m
                      memory: 800Mi
                  reason: It keeps running out of memory
        required: true
      security:
      - token: []
      - apiKey: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Request'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/tokens/:
    get:
      operationId: tokens_list
      description: 'Scope: `tokens`.'
      summary: List your tokens, newest first
      parameters:
      - name: cursor
        in: query
        description: Follow `next` instead of setting this.
        schema:
          type: string
      - name: page_size
        in: query
        schema:
          type: integer
          minimum: 1
          maximum: 1000
          default: 100
      tags:
      - tokens
      security:
      - token: []
      - apiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedTokenList'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
    post:
      operationId: tokens_create
      description: 'Scope: `tokens`.'
      summary: Create a token
      tags:
      - tokens
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewToken'
            examples:
              Example:
                value:
                  name: ci
                  scopes:
                  - read
                  days: 1
        required: true
      security:
      - token: []
      - apiKey: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CreatedToken'
          description: ''
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '409':
          description: The object is not in the state that this needs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '413':
          description: The body is too large.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '415':
          description: The body is not application/json.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
  /api/v1/tokens/{id}/:
    delete:
      operationId: tokens_destroy
      description: 'Scope: `tokens`.'
      summary: Revoke one of your tokens
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - tokens
      security:
      - token: []
      - apiKey: []
      responses:
        '204':
          description: No response body
        '400':
          description: Bad input. `attr` names the field or parameter.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '401':
          description: No token, or one that is unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '403':
          description: The token lacks the scope, or its owner may not do this.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '404':
          description: There is no such object, or it is hidden from you.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '406':
          description: The Accept header allows nothing that this route gives.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '429':
          description: Too many calls. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '500':
          description: A fault in the portal.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
        '503':
          description: The database cannot be used. Wait for the seconds in Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Failure'
components:
  schemas:
    Adopted:
      type: object
      properties:
        cluster:
          type: string
        name:
          type: string
        error:
          allOf:
          - $ref: '#/components/schemas/Fault'
          nullable: true
      required:
      - cluster
      - error
      - name
    AdoptedMany:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Adopted'
      required:
      - results
    AdoptionChoice:
      type: object
      properties:
        quota:
          enum:
          - keep
          - accept
          type: string
          x-spec-enum-id: 8c8ff660e72e0d54
          description: 'For a quota that was there first: keep its values or not.'
        version:
          type: string
          description: The preview's version. If it has changed since, the answer
            is a 409.
          maxLength: 4000
        comment:
          type: string
          maxLength: 4000
      additionalProperties: false
    AdoptionChoices:
      type: object
      properties:
        quota:
          enum:
          - keep
          - accept
          type: string
          x-spec-enum-id: 8c8ff660e72e0d54
          description: 'For a quota that was there first: keep its values or not.'
        comment:
          type: string
          maxLength: 4000
        profiles:
          type: array
          items:
            $ref: '#/components/schemas/SeenProfile'
      required:
      - profiles
      additionalProperties: false
    AdoptionPreview:
      type: object
      properties:
        version:
          type: string
        held:
          type: boolean
        ending:
          type: array
          items:
            $ref: '#/components/schemas/EndingGrant'
          description: The grants that adopting ends. Their labels stay.
        existing_quota:
          type: boolean
          description: The quota must be kept or accepted.
        site_change:
          type: boolean
          description: That is because the site file changed.
        differences:
          type: array
          items:
            $ref: '#/components/schemas/Difference'
        unkeepable:
          type: array
          items:
            type: string
          description: Keys that no label can hold.
        notes:
          type: array
          items:
            type: string
          description: What else to know before adopting.
      required:
      - differences
      - ending
      - existing_quota
      - held
      - notes
      - site_change
      - unkeepable
      - version
    AllCapacity:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/ClusterCapacity'
        next:
          type: string
          format: uri
          nullable: true
          description: Always null.
      required:
      - next
      - results
    Allowance:
      type: object
      properties:
        hard:
          type: string
          description: What admission enforces or, if it enforces nothing, what the
            labels give.
        used:
          type: string
          nullable: true
        enforced:
          type: boolean
        unlimited:
          type: boolean
          description: 'In mode kubeflow: it has no limit, and `hard` is only the
            default.'
        standing:
          type: string
          description: The value without temporary grants.
        grant:
          type: string
          format: uuid
          nullable: true
          description: The request that gives this value.
        limited_by:
          type: array
          items:
            $ref: '#/components/schemas/Limit'
        adopted_by:
          type: string
          nullable: true
          description: Who kept this value by adopting.
        coming:
          type: string
          nullable: true
          description: What was decided, while the cluster still enforces something
            else.
        source:
          enum:
          - default
          - label
          - grant
          - outside
          type: string
          x-spec-enum-id: a133cd04b362e4a5
      required:
      - adopted_by
      - coming
      - enforced
      - grant
      - hard
      - limited_by
      - source
      - standing
      - unlimited
      - used
    Amendment:
      type: object
      properties:
        expires_at:
          type: string
          format: date-time
          nullable: true
          description: 'Null: the grant is permanent.'
        days:
          type: number
          example: 7
          description: 'In place of expires_at: a length, counted from the real start.'
        version:
          type: integer
          minimum: 0
          description: The version that you saw. If the request has changed since,
            the answer is a 409.
        resources:
          type: object
          additionalProperties:
            oneOf:
            - type: string
            - type: number
            example: '8'
          description: Changes amounts of the grant. The others stay.
        comment:
          type: string
          maxLength: 4000
      required:
      - comment
      additionalProperties: false
    Approval:
      type: object
      properties:
        expires_at:
          type: string
          format: date-time
          nullable: true
          description: 'Null: the grant is permanent.'
        days:
          type: number
          example: 7
          description: 'In place of expires_at: a length, counted from the real start.'
        starts_at:
          type: string
          format: date-time
          nullable: true
          description: 'Null: once it is approved.'
        when_free:
          type: boolean
          description: 'With days: start as soon as the pools have room, from any
            starts_at.'
        version:
          type: integer
          minimum: 0
          description: The version that you saw. If the request has changed since,
            the answer is a 409.
        resources:
          type: object
          additionalProperties:
            oneOf:
            - type: string
            - type: number
            example: '8'
          description: Changes amounts that were asked for. The others stay as asked.
        comment:
          type: string
          description: Needed if an amount is changed.
          maxLength: 4000
      additionalProperties: false
    Assignment:
      type: object
      properties:
        assignee:
          type: string
          nullable: true
          description: An approver's address, or null for nobody.
          maxLength: 254
      required:
      - assignee
      additionalProperties: false
    Balance:
      type: object
      properties:
        cluster:
          type: string
        resource:
          type: string
        budget:
          type: string
        granted:
          type: string
          description: Above the defaults, now.
        peak:
          type: string
          description: The most from now on, with scheduled grants.
      required:
      - budget
      - cluster
      - granted
      - peak
      - resource
    BatchResults:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/GrantResult'
        batch:
          type: string
          format: uuid
          nullable: true
          description: Null in a dry run.
      required:
      - batch
      - results
    BatchRevocation:
      type: object
      properties:
        comment:
          type: string
          maxLength: 4000
      required:
      - comment
      additionalProperties: false
    Capacity:
      type: object
      properties:
        allocatable:
          type: string
          nullable: true
          description: 'Null: no node is visible, or nodes do not hold this resource.'
        used:
          type: string
        granted:
          type: string
          description: The enforced limits, added up.
        pending:
          type: string
          description: The increases that wait for a decision.
        left_out:
          type: integer
          description: 'How many Profiles are in neither sum: their quota lacks the
            key.'
      required:
      - allocatable
      - granted
      - left_out
      - pending
      - used
    Catalog:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Resource'
        next:
          type: string
          format: uri
          nullable: true
          description: 'Always null: the catalog is one page.'
      required:
      - next
      - results
    ChangedGrants:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Request'
          description: The grants that were lowered or, if nothing was left, ended.
      required:
      - results
    Charge:
      type: object
      properties:
        quota:
          type: string
        resource:
          type: string
        hard:
          type: string
        used:
          type: string
        held:
          type: string
          description: The part of `used` that is this workload as it runs now, which
            `asked` replaces.
        each:
          type: string
          description: By one replica.
        asked:
          type: string
          description: By the whole workload.
      required:
      - asked
      - each
      - hard
      - held
      - quota
      - resource
      - used
    ClusterCapacity:
      type: object
      properties:
        cluster:
          type: string
        resources:
          type: object
          additionalProperties:
            $ref: '#/components/schemas/Capacity'
      required:
      - cluster
      - resources
    ClusterHealth:
      type: object
      properties:
        name:
          type: string
        mode:
          type: string
        stale:
          type: boolean
        synced_at:
          type: string
          format: date-time
          nullable: true
          description: When the mirror was last known to be current.
        error:
          type: string
          nullable: true
          description: Shown only to approvers, auditors and administrators.
        prometheus:
          allOf:
          - $ref: '#/components/schemas/PrometheusHealth'
          description: Absent if the cluster has none.
      required:
      - error
      - mode
      - name
      - stale
      - synced_at
    ClusterPlan:
      type: object
      properties:
        cluster:
          type: string
        mode:
          type: string
        counts:
          type: object
          additionalProperties:
            type: integer
          description: 'Of Profiles: by outcome, `over` and `unknown_use`.'
        profiles:
          type: array
          items:
            $ref: '#/components/schemas/PlannedProfile'
          description: Without those of which there is nothing to tell.
        notes:
          type: array
          items:
            type: string
      required:
      - cluster
      - counts
      - mode
      - notes
      - profiles
    Comment:
      type: object
      properties:
        id:
          type: string
        at:
          type: string
          format: date-time
        actor:
          type: string
        action:
          type: string
          description: '`request.commented`, or the step that the comment came with.'
        comment:
          type: string
      required:
      - action
      - actor
      - at
      - comment
      - id
    Compared:
      type: object
      properties:
        cluster:
          type: string
        fits:
          type: boolean
        workloads:
          type: array
          items:
            $ref: '#/components/schemas/Workload'
        needed:
          type: array
          items:
            $ref: '#/components/schemas/QuotaNeed'
        stale:
          type: boolean
          description: The cluster is as the portal last saw it.
        message:
          type: string
      required:
      - cluster
      - fits
      - message
      - needed
      - stale
      - workloads
    Container:
      type: object
      properties:
        workload:
          type: string
        container:
          type: string
        requests:
          type: object
          additionalProperties:
            type: string
          description: As the pod template shows them.
        limits:
          type: object
          additionalProperties:
            type: string
        grants:
          type: object
          additionalProperties:
            type: string
            format: uuid
          description: The request behind each overridden value.
      required:
      - container
      - grants
      - limits
      - requests
      - workload
    Course:
      type: object
      properties:
        past:
          type: array
          items:
            $ref: '#/components/schemas/Step'
        scheduled:
          type: array
          items:
            $ref: '#/components/schemas/Step'
      required:
      - past
      - scheduled
    Courses:
      type: object
      properties:
        resources:
          type: object
          additionalProperties:
            $ref: '#/components/schemas/Course'
      required:
      - resources
    CreatedToken:
      type: object
      properties:
        id:
          type: string
          format: uuid
        name:
          type: string
        prefix:
          type: string
        scopes:
          type: array
          items:
            enum:
            - read
            - request
            - decide
            - admin
            - tokens
            type: string
            x-spec-enum-id: 076265aef6e8fe11
        created_at:
          type: string
          format: date-time
        expires_at:
          type: string
          format: date-time
        last_used_at:
          type: string
          format: date-time
          nullable: true
        token:
          type: string
          description: Shown only this once.
      required:
      - created_at
      - expires_at
      - id
      - last_used_at
      - name
      - prefix
      - scopes
      - token
    Dates:
      type: object
      description: A time that has passed is when the thing happened. A time to come
        is the plan that now holds.
      properties:
        stage:
          type: string
          description: '`planned`, `running`, `ended`, or `never` if it was closed
            before it ran.'
        start:
          type: string
          format: date-time
          nullable: true
          description: 'Null while planned: once it is approved.'
        end:
          type: string
          format: date-time
          nullable: true
        days:
          type: number
          example: 7
          nullable: true
          description: In place of the end, until a length is granted.
      required:
      - days
      - end
      - stage
      - start
    Decision:
      type: object
      properties:
        id:
          type: string
          format: uuid
        status:
          type: string
          description: As it is now.
        requester:
          type: string
        reason:
          type: string
        endorsed_by:
          type: string
          nullable: true
        decided_by:
          type: string
        decided_at:
          type: string
          format: date-time
      required:
      - decided_at
      - decided_by
      - endorsed_by
      - id
      - reason
      - requester
      - status
    Decisions:
      type: object
      properties:
        decision:
          enum:
          - approve
          - deny
          type: string
          x-spec-enum-id: 6857f7e688977787
        requests:
          type: array
          items:
            $ref: '#/components/schemas/Seen'
        comment:
          type: string
          description: For all of them. Needed to deny.
          maxLength: 4000
      required:
      - decision
      - requests
      additionalProperties: false
    Delivery:
      type: object
      properties:
        id:
          type: string
          format: uuid
        channel:
          type: string
          readOnly: true
          description: mail or webhook.
        recipient:
          type: string
          description: An address, or a webhook's name.
        type:
          type: string
        subject:
          type: string
        created_at:
          type: string
          format: date-time
        attempts:
          type: integer
        error:
          type: string
        due_at:
          type: string
          format: date-time
          nullable: true
          description: 'The next try. Null: it was given up.'
      required:
      - attempts
      - channel
      - created_at
      - due_at
      - error
      - id
      - recipient
      - subject
      - type
    DeliveryHealth:
      type: object
      properties:
        failing:
          type: integer
          description: The mail and webhooks whose last try failed.
        given_up:
          type: integer
          description: Those of them that will not be tried again.
      required:
      - failing
      - given_up
    Difference:
      type: object
      properties:
        resource:
          type: string
        present:
          type: string
          nullable: true
          description: 'Null: the key would be added.'
        planned:
          type: string
          nullable: true
          description: 'If the change is accepted. Null: the key would be dropped.'
        kept:
          type: string
          nullable: true
          description: If the quota's values are kept.
        used:
          type: string
          nullable: true
          description: 'Null: not known.'
      required:
      - kept
      - planned
      - present
      - resource
      - used
    DirectGrants:
      type: object
      properties:
        expires_at:
          type: string
          format: date-time
          nullable: true
          description: 'Null: the grant is permanent.'
        days:
          type: number
          example: 7
          description: 'In place of expires_at: a length, counted from the real start.'
        starts_at:
          type: string
          format: date-time
          nullable: true
          description: 'Null: once it is approved.'
        resources:
          type: object
          additionalProperties:
            oneOf:
            - type: string
            - type: number
            example: '8'
          description: New totals by quota key.
        size:
          type: string
          description: One of the site's sizes. It never lowers a limit.
          maxLength: 253
        profiles:
          type: array
          items:
            $ref: '#/components/schemas/Grantee'
        reason:
          type: string
          maxLength: 4000
        dry_run:
          type: boolean
          description: Store nothing, and give each the error that it would get.
      required:
      - profiles
      - reason
      additionalProperties: false
    Dismissed:
      type: object
      properties:
        count:
          type: integer
      required:
      - count
    Draft:
      type: object
      properties:
        profile:
          type: string
          maxLength: 253
        cluster:
          type: string
          nullable: true
          description: By default, the site's usual one.
          maxLength: 253
        expires_at:
          type: string
          format: date-time
          nullable: true
          description: 'Null: the grant is permanent.'
        days:
          type: number
          example: 7
          description: 'In place of expires_at: a length, counted from the real start.'
        starts_at:
          type: string
          format: date-time
          nullable: true
          description: 'Null: once it is approved.'
        when_free:
          type: boolean
          description: 'With days: start as soon as the pools have room, from any
            starts_at.'
        resources:
          type: object
          additionalProperties:
            oneOf:
            - type: string
            - type: number
            example: '8'
          description: New totals by quota key, not increments.
        reason:
          type: string
          maxLength: 4000
        original_error:
          type: string
          description: The refusal that led to this, for approvers.
          maxLength: 4000
        fields:
          type: object
          additionalProperties:
            type: string
            maxLength: 4000
          description: The site's own, by name.
      required:
      - profile
      - resources
      additionalProperties: false
    EndingGrant:
      type: object
      properties:
        id:
          type: string
          format: uuid
        granted:
          type: object
          additionalProperties:
            type: string
      required:
      - granted
      - id
    Error:
      type: object
      properties:
        code:
          type: string
        detail:
          type: string
        attr:
          type: string
          nullable: true
      required:
      - attr
      - code
      - detail
    Event:
      type: object
      properties:
        id:
          type: string
        at:
          type: string
          format: date-time
        actor:
          type: string
        action:
          type: string
        cluster:
          type: string
          nullable: true
        profile:
          type: string
          nullable: true
        request:
          type: string
          format: uuid
          nullable: true
        before:
          type: object
          additionalProperties: {}
          nullable: true
        after:
          type: object
          additionalProperties: {}
          nullable: true
        comment:
          type: string
      required:
      - action
      - actor
      - after
      - at
      - before
      - cluster
      - comment
      - id
      - profile
      - request
    Explanation:
      type: object
      properties:
        refusals:
          type: array
          items:
            $ref: '#/components/schemas/QuotaRefusal'
        suggestion:
          allOf:
          - $ref: '#/components/schemas/ProfileSuggestion'
          nullable: true
          description: Null unless it is clear which Profile is meant.
      required:
      - refusals
      - suggestion
    Failure:
      type: object
      properties:
        type:
          enum:
          - validation_error
          - client_error
          - server_error
          type: string
          x-spec-enum-id: a236345986c6c06b
        errors:
          type: array
          items:
            $ref: '#/components/schemas/Error'
      required:
      - errors
      - type
    Fault:
      type: object
      properties:
        code:
          type: string
        detail:
          type: string
      required:
      - code
      - detail
    Fit:
      type: object
      properties:
        cluster:
          type: string
        fits:
          type: boolean
        workloads:
          type: array
          items:
            $ref: '#/components/schemas/Workload'
        needed:
          type: array
          items:
            $ref: '#/components/schemas/QuotaNeed'
        clusters:
          type: array
          items:
            $ref: '#/components/schemas/Compared'
          description: This one first, then each other in which you see a Profile
            of this name.
        fits_until:
          type: string
          format: date-time
          nullable: true
          description: When a grant that the fit depends on ends.
        not_counted:
          type: array
          items:
            $ref: '#/components/schemas/NotCounted'
        free:
          type: array
          items:
            $ref: '#/components/schemas/Named'
          description: Objects that start no pods, and that no quota counts.
        assumptions:
          type: array
          items:
            type: string
        warnings:
          type: array
          items:
            type: string
          description: Of overrides that match nothing, or are shadowed.
        suggestion:
          $ref: '#/components/schemas/Suggestion'
      required:
      - assumptions
      - cluster
      - clusters
      - fits
      - fits_until
      - free
      - needed
      - not_counted
      - suggestion
      - warnings
      - workloads
    Forecast:
      type: object
      properties:
        rule:
          type: string
          nullable: true
          description: The rule that would approve it at once.
        why_not:
          type: string
          nullable: true
          description: Where a rule nearly would, or a pool or the budget has no room.
        approvals_needed:
          type: integer
          description: 0 if a rule approves it.
        over_budget:
          type: boolean
        over_pool:
          type: boolean
        earliest_start:
          type: string
          format: date-time
          nullable: true
          description: The first moment from which all its pools have room for the
            whole length. Null if there is none.
        most_that_fits:
          type: object
          additionalProperties:
            type: string
          description: At the dates asked, where this does not.
      required:
      - approvals_needed
      - earliest_start
      - most_that_fits
      - over_budget
      - over_pool
      - rule
      - why_not
    GrantResult:
      type: object
      properties:
        name:
          type: string
        cluster:
          type: string
          nullable: true
        request:
          allOf:
          - $ref: '#/components/schemas/Request'
          nullable: true
          description: Null after an error, and in a dry run.
        error:
          allOf:
          - $ref: '#/components/schemas/Fault'
          nullable: true
        before:
          type: object
          additionalProperties:
            type: string
          nullable: true
          description: In a dry run, the standing values.
        terms:
          allOf:
          - $ref: '#/components/schemas/Proposal'
          nullable: true
          description: In a dry run, what would be granted.
      required:
      - before
      - cluster
      - error
      - name
      - request
      - terms
    GrantResults:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/GrantResult'
      required:
      - results
    Grantee:
      type: object
      description: One namespace. What it gives here wins over what the batch gives.
      properties:
        expires_at:
          type: string
          format: date-time
          nullable: true
          description: 'Null: the grant is permanent.'
        days:
          type: number
          example: 7
          description: 'In place of expires_at: a length, counted from the real start.'
        starts_at:
          type: string
          format: date-time
          nullable: true
          description: 'Null: once it is approved.'
        resources:
          type: object
          additionalProperties:
            oneOf:
            - type: string
            - type: number
            example: '8'
          description: New totals by quota key.
        size:
          type: string
          description: One of the site's sizes. It never lowers a limit.
          maxLength: 253
        name:
          type: string
          maxLength: 253
        cluster:
          type: string
          nullable: true
          maxLength: 253
      required:
      - name
      additionalProperties: false
    Health:
      type: object
      properties:
        clusters:
          type: array
          items:
            $ref: '#/components/schemas/ClusterHealth'
        workers:
          $ref: '#/components/schemas/WorkerHealth'
        deliveries:
          allOf:
          - $ref: '#/components/schemas/DeliveryHealth'
          description: Absent if the site sends no notifications.
      required:
      - clusters
      - workers
    Identity:
      type: object
      properties:
        email:
          type: string
        groups:
          type: array
          items:
            type: string
        roles:
          type: array
          items:
            type: string
        token:
          $ref: '#/components/schemas/Token'
      required:
      - email
      - groups
      - roles
      - token
    Idle:
      type: object
      properties:
        cluster:
          type: string
        profile:
          type: string
        request:
          type: string
          format: uuid
        expires_at:
          type: string
          format: date-time
          nullable: true
        resource:
          type: string
        hard:
          type: string
        peak:
          type: string
          description: Of the last 30 days.
        enough:
          type: string
          description: The peak and a quarter, rounded up; never below the default.
        freed:
          type: string
      required:
      - cluster
      - enough
      - expires_at
      - freed
      - hard
      - peak
      - profile
      - request
      - resource
    LabelReset:
      type: object
      properties:
        resource:
          type: string
          description: A quota key with the warning `raised-outside`.
          maxLength: 320
        comment:
          type: string
          maxLength: 4000
      required:
      - comment
      - resource
      additionalProperties: false
    Limit:
      type: object
      description: Another quota in the namespace, which is tighter.
      properties:
        quota:
          type: string
        resource:
          type: string
        hard:
          type: string
      required:
      - hard
      - quota
      - resource
    MeasuredResource:
      type: object
      properties:
        mean:
          type: string
          description: Over the time that has data.
        peak:
          type: string
        hours:
          type: number
          format: double
          description: How many of the week's 168 have data.
        reserved:
          type: string
          nullable: true
          description: The quota's use now.
        hard:
          type: string
          nullable: true
          description: The quota's limit now.
      required:
      - hard
      - hours
      - mean
      - peak
      - reserved
    MeasuredWeek:
      type: object
      properties:
        as_of:
          type: string
          format: date-time
          nullable: true
          description: 'When Prometheus gave these figures. Null: there are none.'
        resources:
          type: object
          additionalProperties:
            $ref: '#/components/schemas/MeasuredResource'
          description: One with no data is absent.
        note:
          type: string
          nullable: true
          description: What the site says of the figures.
        message:
          type: string
          nullable: true
          description: Why there are none.
      required:
      - as_of
      - message
      - note
      - resources
    Named:
      type: object
      properties:
        kind:
          type: string
        namespace:
          type: string
        name:
          type: string
      required:
      - kind
      - name
      - namespace
    Need:
      type: object
      properties:
        resource:
          type: string
        hard:
          type: string
        needed:
          type: string
          description: The smallest hard value that is enough.
      required:
      - hard
      - needed
      - resource
    NewComment:
      type: object
      properties:
        comment:
          type: string
          maxLength: 4000
      required:
      - comment
      additionalProperties: false
    NewEnd:
      type: object
      properties:
        expires_at:
          type: string
          format: date-time
          nullable: true
          description: 'Null: the grant is permanent.'
        days:
          type: number
          example: 7
          description: 'In place of expires_at: a length, counted from the real start.'
        comment:
          type: string
          maxLength: 4000
      required:
      - comment
      additionalProperties: false
    NewToken:
      type: object
      properties:
        name:
          type: string
          maxLength: 100
        scopes:
          type: array
          items:
            enum:
            - read
            - request
            - decide
            - admin
            - tokens
            type: string
            x-spec-enum-id: 076265aef6e8fe11
          description: Some or all of the calling token's scopes.
        expires_at:
          type: string
          format: date-time
          description: No later than the calling token's end. Give this or days.
        days:
          type: number
          example: 7
          description: 'In place of expires_at: a length, counted from now.'
      required:
      - name
      - scopes
      additionalProperties: false
    NotCounted:
      type: object
      properties:
        kind:
          type: string
        namespace:
          type: string
        name:
          type: string
        reason:
          type: string
        may_make_pods:
          type: boolean
          description: If so, `fits` is false.
      required:
      - kind
      - may_make_pods
      - name
      - namespace
      - reason
    Outcome:
      type: object
      properties:
        id:
          type: string
          format: uuid
        request:
          allOf:
          - $ref: '#/components/schemas/Request'
          nullable: true
          description: As it now is, if the decision was recorded.
        error:
          allOf:
          - $ref: '#/components/schemas/Fault'
          nullable: true
      required:
      - error
      - id
      - request
    Outcomes:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Outcome'
      required:
      - results
    Override:
      type: object
      properties:
        container:
          type: string
          maxLength: 63
        workload:
          type: string
          description: By default, every workload that has this container.
          maxLength: 253
        requests:
          type: object
          additionalProperties:
            oneOf:
            - type: string
            - type: number
            example: '8'
          description: cpu and memory.
        limits:
          type: object
          additionalProperties:
            oneOf:
            - type: string
            - type: number
            example: '8'
      required:
      - container
      additionalProperties: false
    OverrideEffect:
      type: object
      properties:
        before:
          type: object
          additionalProperties:
            type: string
          description: 'As the pod templates show them. 0: not set.'
        after:
          type: object
          additionalProperties:
            type: string
        pods:
          type: integer
          description: How many will restart.
        workloads:
          type: array
          items:
            type: string
        fits:
          type: boolean
        charges:
          type: array
          items:
            $ref: '#/components/schemas/RolloutCharge'
        refusals:
          type: array
          items:
            type: string
          description: Why no new pod would be admitted.
        assumptions:
          type: array
          items:
            type: string
        patch_type:
          type: string
          description: json or strategic.
        patch:
          nullable: true
          description: Null if nothing would be written.
        command:
          type: string
          nullable: true
          description: The same, for kubectl.
      required:
      - after
      - assumptions
      - before
      - charges
      - command
      - fits
      - patch
      - patch_type
      - pods
      - refusals
      - workloads
    OwnSettings:
      type: object
      properties:
        time_zone:
          type: string
          nullable: true
        language:
          type: string
          nullable: true
        muted:
          type: array
          items:
            type: string
      required:
      - language
      - muted
      - time_zone
    Pace:
      type: object
      properties:
        count:
          type: integer
        median_seconds:
          type: number
          format: double
          nullable: true
        p95_seconds:
          type: number
          format: double
          nullable: true
      required:
      - count
      - median_seconds
      - p95_seconds
    PaginatedCommentList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Comment'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedDeliveryList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Delivery'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedEventList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Event'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedIdleList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Idle'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedProfileList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Profile'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedRequestList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Request'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedTargetList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Target'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedTokenList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Token'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedWaitingAdoptionList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/WaitingAdoption'
        next:
          type: string
          format: uri
          nullable: true
    PastLimit:
      type: object
      properties:
        hard:
          type: string
        since:
          type: string
          format: date-time
        grant:
          allOf:
          - $ref: '#/components/schemas/Decision'
          nullable: true
          description: The request that gave the value.
        ended:
          allOf:
          - $ref: '#/components/schemas/Decision'
          nullable: true
          description: The grant whose end brought the value back.
        adopted_by:
          type: string
          nullable: true
          description: Who kept the value by adopting.
        source:
          enum:
          - default
          - label
          - grant
          - outside
          type: string
          x-spec-enum-id: a133cd04b362e4a5
      required:
      - adopted_by
      - ended
      - grant
      - hard
      - since
      - source
    PastQuota:
      type: object
      properties:
        time:
          type: string
          format: date-time
        known:
          type: boolean
          description: False before the portal first saw the quota.
        resources:
          type: object
          additionalProperties:
            $ref: '#/components/schemas/PastLimit'
      required:
      - known
      - resources
      - time
    Paste:
      type: object
      properties:
        text:
          type: string
          description: 'Anything that holds a refusal: kubectl''s output, a log, a
            stack trace, an event.'
      required:
      - text
      additionalProperties: false
    PatchedEdit:
      type: object
      properties:
        expires_at:
          type: string
          format: date-time
          nullable: true
          description: 'Null: the grant is permanent.'
        days:
          type: number
          example: 7
          description: 'In place of expires_at: a length, counted from the real start.'
        starts_at:
          type: string
          format: date-time
          nullable: true
          description: 'Null: once it is approved.'
        when_free:
          type: boolean
          description: 'With days: start as soon as the pools have room, from any
            starts_at.'
        resources:
          type: object
          additionalProperties:
            oneOf:
            - type: string
            - type: number
            example: '8'
          description: Replaces all the amounts.
        reason:
          type: string
          maxLength: 4000
        version:
          type: integer
          minimum: 0
          description: The version that you saw. If the request has changed since,
            the answer is a 409.
        fields:
          type: object
          additionalProperties:
            type: string
            maxLength: 4000
          description: The site's own, by name.
      additionalProperties: false
    PatchedSettingsChange:
      type: object
      properties:
        time_zone:
          type: string
          description: 'For pages: an IANA name, such as America/Toronto.'
          maxLength: 100
        language:
          enum:
          - en
          - fr
          - null
          type: string
          x-spec-enum-id: e4be23cf445bc4cb
          nullable: true
          description: For pages and e-mail. Null follows your browser.
        muted:
          type: array
          items:
            enum:
            - new_request
            - reminder
            - decision
            - comment
            - enforcement
            - expiry
            - usage
            type: string
            x-spec-enum-id: db0fa66611796160
          description: All the kinds of e-mail that you do not want.
      additionalProperties: false
    Period:
      type: object
      properties:
        start:
          type: string
          format: date-time
        end:
          type: string
          format: date-time
        hours:
          type: integer
          description: In how many of its hours the portal was watching.
        peaks:
          type: object
          additionalProperties:
            type: string
          description: The most that pods and claims requested. It is not measured
            use.
      required:
      - end
      - hours
      - peaks
      - start
    PlannedKey:
      type: object
      properties:
        present:
          type: string
          nullable: true
        planned:
          type: string
          nullable: true
        resource:
          type: string
        used:
          type: string
          nullable: true
          description: 'Null: no quota counts this key yet.'
        effect:
          enum:
          - kept
          - added
          - dropped
          - raised
          - lowered
          type: string
          x-spec-enum-id: 00883b293ac75a55
        over:
          type: boolean
          nullable: true
      required:
      - effect
      - over
      - planned
      - present
      - resource
      - used
    PlannedLabel:
      type: object
      properties:
        present:
          type: string
          nullable: true
        planned:
          type: string
          nullable: true
        label:
          type: string
      required:
      - label
      - planned
      - present
    PlannedProfile:
      type: object
      properties:
        name:
          type: string
        outcome:
          enum:
          - unchanged
          - written
          - adoption
          - blocked
          type: string
          x-spec-enum-id: b576966a69824e6a
        labels:
          type: array
          items:
            $ref: '#/components/schemas/PlannedLabel'
        resources:
          type: array
          items:
            $ref: '#/components/schemas/PlannedKey'
          description: The keys that would change, or be over quota.
        problems:
          type: array
          items:
            $ref: '#/components/schemas/Problem'
      required:
      - labels
      - name
      - outcome
      - problems
      - resources
    Pool:
      type: object
      properties:
        name:
          type: string
        title:
          type: string
        cluster:
          type: string
        counts:
          type: string
          description: '`limits`, or `grants` for only what grants give above the
            default.'
        resources:
          type: object
          additionalProperties:
            $ref: '#/components/schemas/PoolResource'
      required:
      - cluster
      - counts
      - name
      - resources
      - title
    PoolCalendar:
      type: object
      properties:
        limit:
          type: string
        overstay:
          type: string
          description: What members use above their limits now. It has no known end,
            so no period has it.
        periods:
          type: array
          items:
            $ref: '#/components/schemas/PoolPeriod'
          description: Before now, what quotas enforced. From now, what is promised.
      required:
      - limit
      - overstay
      - periods
    PoolList:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Pool'
        next:
          type: string
          format: uri
          nullable: true
          description: 'Always null: the pools are one page.'
      required:
      - next
      - results
    PoolPeriod:
      type: object
      properties:
        since:
          type: string
          format: date-time
        until:
          type: string
          format: date-time
          nullable: true
        held:
          type: string
        free:
          type: string
      required:
      - free
      - held
      - since
      - until
    PoolResource:
      type: object
      properties:
        limit:
          type: string
        held:
          type: string
          description: Its members' values in force, and their overstay.
        free:
          type: string
          description: Never below zero.
        overstay:
          type: string
          description: What members use above their limits.
        overdrawn:
          type: boolean
          description: Its members' values add up to more than its limit.
      required:
      - free
      - held
      - limit
      - overdrawn
      - overstay
    Problem:
      type: object
      properties:
        code:
          type: string
        resource:
          type: string
          nullable: true
        message:
          type: string
      required:
      - code
      - message
      - resource
    Profile:
      type: object
      properties:
        cluster:
          type: string
        name:
          type: string
        kind:
          type: string
          description: Profile, or Namespace for a plain namespace.
        owner:
          type: string
        problems:
          type: array
          items:
            $ref: '#/components/schemas/Problem'
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/QuotaWarning'
        resources:
          type: object
          additionalProperties:
            $ref: '#/components/schemas/Allowance'
        shortfalls:
          type: array
          items:
            $ref: '#/components/schemas/Shortfall'
          readOnly: true
          description: Within the next three days.
      required:
      - cluster
      - kind
      - name
      - owner
      - problems
      - resources
      - shortfalls
      - warnings
    ProfileSuggestion:
      type: object
      properties:
        resources:
          type: object
          additionalProperties:
            type: string
          description: Tidy new totals, ready for `POST requests/`.
        notes:
          type: array
          items:
            type: string
          description: What a request would not cure, and what would.
        cluster:
          type: string
        profile:
          type: string
      required:
      - cluster
      - notes
      - profile
      - resources
    PrometheusHealth:
      type: object
      properties:
        ok:
          type: boolean
          description: A worker asked it lately, and it answered every query.
        read_at:
          type: string
          format: date-time
          nullable: true
          description: When the week was last read.
        error:
          type: string
          nullable: true
          description: Shown as the cluster's is.
      required:
      - error
      - ok
      - read_at
    Proposal:
      type: object
      description: The terms that the first of two approvers approved.
      properties:
        resources:
          type: object
          additionalProperties:
            type: string
        starts_at:
          type: string
          format: date-time
          nullable: true
        expires_at:
          type: string
          format: date-time
          nullable: true
        days:
          type: number
          example: 7
          nullable: true
        when_free:
          type: boolean
      required:
      - days
      - expires_at
      - resources
      - starts_at
      - when_free
    Question:
      type: object
      properties:
        version:
          type: integer
          minimum: 0
          description: The version that you saw. If the request has changed since,
            the answer is a 409.
        comment:
          type: string
          maxLength: 4000
      required:
      - comment
      additionalProperties: false
    QuotaKey:
      type: object
      properties:
        quota:
          type: string
        resource:
          type: string
      required:
      - quota
      - resource
    QuotaNeed:
      type: object
      properties:
        resource:
          type: string
        hard:
          type: string
        needed:
          type: string
          description: The smallest hard value that is enough.
        namespace:
          type: string
        quota:
          type: string
      required:
      - hard
      - namespace
      - needed
      - quota
      - resource
    QuotaRefusal:
      type: object
      properties:
        kind:
          enum:
          - exceeded
          - must-specify
          - limit-range
          - status-unknown
          - invalid
          - queue
          - scope
          type: string
          x-spec-enum-id: 32206f56a1a58f12
        quota:
          type: string
          nullable: true
        needed:
          type: array
          items:
            $ref: '#/components/schemas/Need'
        advice:
          type: string
      required:
      - advice
      - kind
      - needed
      - quota
    QuotaWarning:
      type: object
      description: The portal did its job, and someone should look.
      properties:
        code:
          type: string
          description: over-limit, capped, raised-outside or baseline-changed.
        resource:
          type: string
        message:
          type: string
      required:
      - code
      - message
      - resource
    Reclaim:
      type: object
      properties:
        at:
          type: string
          format: date-time
        resources:
          type: object
          additionalProperties:
            type: string
      required:
      - at
      - resources
    Reclaiming:
      type: object
      properties:
        version:
          type: integer
          minimum: 0
          description: The version that you saw. If the request has changed since,
            the answer is a 409.
        comment:
          type: string
          maxLength: 4000
        at:
          type: string
          format: date-time
        resources:
          type: object
          additionalProperties:
            oneOf:
            - type: string
            - type: number
            example: '8'
          description: Lower totals. Without them, the grant ends then.
      required:
      - at
      - comment
      additionalProperties: false
    RecordGap:
      type: object
      properties:
        cluster:
          type: string
        since:
          type: string
          format: date-time
        until:
          type: string
          format: date-time
        code:
          type: string
          description: '`not-recorded`: use counts as none. `not-watched`: all counts
            as it was last seen.'
      required:
      - cluster
      - code
      - since
      - until
    Refusal:
      type: object
      properties:
        version:
          type: integer
          minimum: 0
          description: The version that you saw. If the request has changed since,
            the answer is a 409.
        comment:
          type: string
          maxLength: 4000
      required:
      - comment
      additionalProperties: false
    Renewal:
      type: object
      properties:
        reason:
          type: string
          description: By default, the grant's own.
          maxLength: 4000
      additionalProperties: false
    Request:
      type: object
      properties:
        id:
          type: string
          format: uuid
        target:
          allOf:
          - $ref: '#/components/schemas/Resized'
          nullable: true
          description: Null for a quota request.
        status:
          enum:
          - pending
          - approved
          - applied
          - denied
          - withdrawn
          - expired
          - revoked
          type: string
          x-spec-enum-id: d09c771ff77c792c
        version:
          type: integer
        cluster:
          type: string
        profile:
          type: string
        requester:
          type: string
        reason:
          type: string
        original_error:
          type: string
          description: Empty if none was given.
        previous:
          type: object
          additionalProperties:
            type: string
          description: The standing values when it was asked.
        unlimited:
          type: array
          items:
            type: string
          description: The keys that had no limit, and gain one.
        requested:
          type: object
          additionalProperties:
            type: string
        granted:
          type: object
          additionalProperties:
            type: string
          description: Empty until it is approved.
        starts_at:
          type: string
          format: date-time
          nullable: true
        expires_at:
          type: string
          format: date-time
          nullable: true
        requested_starts_at:
          type: string
          format: date-time
          nullable: true
        requested_expires_at:
          type: string
          format: date-time
          nullable: true
        requested_days:
          type: number
          example: 7
          nullable: true
          description: If set, the end is an estimate until approval.
        dates:
          $ref: '#/components/schemas/Dates'
        superseded_by:
          type: object
          additionalProperties:
            type: string
          description: By key, the id of a later grant that holds instead.
        renews:
          type: string
          format: uuid
          nullable: true
        origin:
          enum:
          - asked
          - direct
          type: string
          x-spec-enum-id: f0cffe3f12ee77f2
        batch:
          type: string
          format: uuid
          nullable: true
        amends:
          type: string
          format: uuid
          nullable: true
          description: The grant whose place it takes once two have approved.
        assignee:
          type: string
          nullable: true
        fields:
          type: object
          additionalProperties:
            type: string
        when_free:
          type: boolean
        review:
          allOf:
          - $ref: '#/components/schemas/Review'
          nullable: true
          description: Its owner is asked if it is still needed.
        reclaim:
          allOf:
          - $ref: '#/components/schemas/Reclaim'
          nullable: true
          description: A lowering that is to come.
        approvals_needed:
          type: integer
          nullable: true
          description: In all. Null unless it is pending.
        endorsed_by:
          type: string
          nullable: true
          description: The first of two approvers.
        proposed:
          allOf:
          - $ref: '#/components/schemas/Proposal'
          nullable: true
        shortfalls:
          type: array
          items:
            $ref: '#/components/schemas/Shortfall'
        limited_by:
          type: array
          items:
            $ref: '#/components/schemas/Limit'
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/QuotaWarning'
          description: On the resources of a running grant.
        waiting_for:
          allOf:
          - $ref: '#/components/schemas/Waiting'
          nullable: true
        created_at:
          type: string
          format: date-time
        decided_by:
          type: string
          nullable: true
        decided_at:
          type: string
          format: date-time
          nullable: true
        applied_at:
          type: string
          format: date-time
          nullable: true
        ended_at:
          type: string
          format: date-time
          nullable: true
      required:
      - amends
      - applied_at
      - approvals_needed
      - assignee
      - batch
      - cluster
      - created_at
      - dates
      - decided_at
      - decided_by
      - ended_at
      - endorsed_by
      - expires_at
      - fields
      - granted
      - id
      - limited_by
      - origin
      - original_error
      - previous
      - profile
      - proposed
      - reason
      - reclaim
      - renews
      - requested
      - requested_days
      - requested_expires_at
      - requested_starts_at
      - requester
      - review
      - shortfalls
      - starts_at
      - status
      - superseded_by
      - target
      - unlimited
      - version
      - waiting_for
      - warnings
      - when_free
    Resent:
      type: object
      properties:
        count:
          type: integer
      required:
      - count
    Resized:
      type: object
      properties:
        namespace:
          type: string
        kind:
          type: string
        name:
          type: string
      required:
      - kind
      - name
      - namespace
    Resizing:
      type: object
      properties:
        expires_at:
          type: string
          format: date-time
          nullable: true
          description: 'Null: the grant is permanent.'
        days:
          type: number
          example: 7
          description: 'In place of expires_at: a length, counted from the real start.'
        starts_at:
          type: string
          format: date-time
          nullable: true
          description: 'Null: once it is approved.'
        containers:
          type: array
          items:
            $ref: '#/components/schemas/Override'
          maxItems: 200
          minItems: 1
        reason:
          type: string
          maxLength: 4000
      required:
      - containers
      - reason
      additionalProperties: false
    Resource:
      type: object
      properties:
        key:
          type: string
        title:
          type: string
          description: In the language of Accept-Language.
        titles:
          type: object
          additionalProperties:
            type: string
          readOnly: true
          description: The title in each language.
        unit:
          enum:
          - cpu
          - memory
          - storage
          - count
          type: string
          x-spec-enum-id: 62e7f2a53c7f3752
        max:
          type: string
          nullable: true
        label:
          type: string
        default:
          type: string
      required:
      - default
      - key
      - label
      - max
      - title
      - titles
      - unit
    Returned:
      type: object
      properties:
        resources:
          type: object
          additionalProperties:
            oneOf:
            - type: string
            - type: number
            example: '8'
          description: New totals by quota key.
        comment:
          type: string
          maxLength: 4000
      required:
      - resources
      additionalProperties: false
    Review:
      type: object
      properties:
        asked_at:
          type: string
          format: date-time
        overdue:
          type: boolean
          description: The owner has not answered, and approvers have been told.
      required:
      - asked_at
      - overdue
    Rollout:
      type: object
      properties:
        extra_replicas:
          type: integer
        extra:
          type: object
          additionalProperties:
            type: string
        fits:
          type: boolean
        needed:
          type: array
          items:
            $ref: '#/components/schemas/QuotaNeed'
        message:
          type: string
      required:
      - extra
      - extra_replicas
      - fits
      - message
      - needed
    RolloutCharge:
      type: object
      properties:
        quota:
          type: string
        resource:
          type: string
        hard:
          type: string
        used:
          type: string
        asked:
          type: string
          description: The most that the rollout adds to present use.
        exceeded:
          type: boolean
      required:
      - asked
      - exceeded
      - hard
      - quota
      - resource
      - used
    RunningWorkload:
      type: object
      properties:
        kind:
          type: string
        name:
          type: string
        pods:
          type: integer
        wanted:
          type: integer
          nullable: true
          description: 'The pods that it asks for. Null: that is not known.'
        resources:
          type: object
          additionalProperties:
            type: string
          description: The quota that it holds.
        since:
          type: string
          format: date-time
        stop:
          type: string
          nullable: true
          description: The kubectl line that frees it. Some kinds can only be deleted.
      required:
      - kind
      - name
      - pods
      - resources
      - since
      - stop
      - wanted
    Seen:
      type: object
      properties:
        id:
          type: string
          format: uuid
        version:
          type: integer
          minimum: 0
          description: The version that you saw. If the request has changed since,
            the answer is a 409.
      required:
      - id
      additionalProperties: false
    SeenProfile:
      type: object
      properties:
        cluster:
          type: string
          maxLength: 4000
        name:
          type: string
          maxLength: 4000
        version:
          type: string
          description: The preview's version. If it has changed since, this one is
            refused.
          maxLength: 4000
      required:
      - name
      additionalProperties: false
    Shortfall:
      type: object
      description: A limit that will be below present use. Running pods stay; new
        ones are refused.
      properties:
        resource:
          type: string
        used:
          type: string
        hard:
          type: string
          description: The limit to come.
        at:
          type: string
          format: date-time
          nullable: true
          description: 'Null: once the request is approved.'
      required:
      - at
      - hard
      - resource
      - used
    ShowbackAnswer:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/ShowbackRow'
        since:
          type: string
          format: date-time
        until:
          type: string
          format: date-time
        currency:
          type: string
        gaps:
          type: array
          items:
            $ref: '#/components/schemas/RecordGap'
      required:
      - currency
      - gaps
      - results
      - since
      - until
    ShowbackRow:
      type: object
      properties:
        name:
          type: string
        cluster:
          type: string
        resource:
          type: string
        limit_hours:
          type: string
          description: The enforced limit, summed over time, in the resource's `price_per`
            unit.
        used_hours:
          type: string
          description: The same for what pods and claims requested.
        cost:
          type: string
          nullable: true
          description: Of the hours above the default. Null with no price.
      required:
      - cluster
      - cost
      - limit_hours
      - name
      - resource
      - used_hours
    Step:
      type: object
      properties:
        at:
          type: string
          format: date-time
        hard:
          type: string
        grant:
          type: string
          format: uuid
          nullable: true
      required:
      - at
      - grant
      - hard
    Submission:
      type: object
      properties:
        profile:
          type: string
          maxLength: 253
        cluster:
          type: string
          nullable: true
          description: By default, the site's usual one.
          maxLength: 253
        expires_at:
          type: string
          format: date-time
          nullable: true
          description: 'Null: the grant is permanent.'
        days:
          type: number
          example: 7
          description: 'In place of expires_at: a length, counted from the real start.'
        starts_at:
          type: string
          format: date-time
          nullable: true
          description: 'Null: once it is approved.'
        when_free:
          type: boolean
          description: 'With days: start as soon as the pools have room, from any
            starts_at.'
        resources:
          type: object
          additionalProperties:
            oneOf:
            - type: string
            - type: number
            example: '8'
          description: New totals by quota key, not increments.
        reason:
          type: string
          maxLength: 4000
        original_error:
          type: string
          description: The refusal that led to this, for approvers.
          maxLength: 4000
        fields:
          type: object
          additionalProperties:
            type: string
            maxLength: 4000
          description: The site's own, by name.
      required:
      - profile
      - reason
      - resources
      additionalProperties: false
    Suggestion:
      type: object
      properties:
        resources:
          type: object
          additionalProperties:
            type: string
          description: Tidy new totals, ready for `POST requests/`.
        notes:
          type: array
          items:
            type: string
          description: What a request would not cure, and what would.
      required:
      - notes
      - resources
    Target:
      type: object
      properties:
        cluster:
          type: string
        namespace:
          type: string
        kind:
          enum:
          - KnativeServing
          - KnativeEventing
          - Deployment
          - StatefulSet
          type: string
          x-spec-enum-id: 54b8dae46318756e
        name:
          type: string
        profile:
          type: string
          description: Its name in requests and in the audit log.
        containers:
          type: array
          items:
            $ref: '#/components/schemas/Container'
        problems:
          type: array
          items:
            $ref: '#/components/schemas/Problem'
      required:
      - cluster
      - containers
      - kind
      - name
      - namespace
      - problems
      - profile
    Token:
      type: object
      properties:
        id:
          type: string
          format: uuid
        name:
          type: string
        prefix:
          type: string
        scopes:
          type: array
          items:
            enum:
            - read
            - request
            - decide
            - admin
            - tokens
            type: string
            x-spec-enum-id: 076265aef6e8fe11
        created_at:
          type: string
          format: date-time
        expires_at:
          type: string
          format: date-time
        last_used_at:
          type: string
          format: date-time
          nullable: true
      required:
      - created_at
      - expires_at
      - id
      - last_used_at
      - name
      - prefix
      - scopes
    Total:
      type: object
      properties:
        hard:
          type: string
        used:
          type: string
        left_out:
          type: integer
          description: 'How many Profiles are in neither sum: their quota lacks the
            key.'
      required:
      - hard
      - left_out
      - used
    Totals:
      type: object
      properties:
        profiles:
          type: integer
          description: How many Profiles were added up.
        resources:
          type: object
          additionalProperties:
            $ref: '#/components/schemas/Total'
        pace:
          type: object
          additionalProperties:
            $ref: '#/components/schemas/Pace'
          description: Time to `decision` and to `enforcement`, over 30 days.
        budgets:
          type: array
          items:
            $ref: '#/components/schemas/Balance'
          description: Of every cluster, whatever the filters. Empty unless you have
            a role.
      required:
      - budgets
      - pace
      - profiles
      - resources
    UsageHistory:
      type: object
      properties:
        peaks:
          type: object
          additionalProperties:
            type: string
          description: Over all the periods. Empty if there are none.
        periods:
          type: array
          items:
            $ref: '#/components/schemas/Period'
          description: 'Oldest first: days in UTC, then hours for yesterday and today.'
      required:
      - peaks
      - periods
    Waiting:
      type: object
      properties:
        code:
          type: string
        message:
          type: string
      required:
      - code
      - message
    WaitingAdoption:
      type: object
      properties:
        version:
          type: string
        held:
          type: boolean
        ending:
          type: array
          items:
            $ref: '#/components/schemas/EndingGrant'
          description: The grants that adopting ends. Their labels stay.
        existing_quota:
          type: boolean
          description: The quota must be kept or accepted.
        site_change:
          type: boolean
          description: That is because the site file changed.
        differences:
          type: array
          items:
            $ref: '#/components/schemas/Difference'
        unkeepable:
          type: array
          items:
            type: string
          description: Keys that no label can hold.
        notes:
          type: array
          items:
            type: string
          description: What else to know before adopting.
        cluster:
          type: string
        name:
          type: string
      required:
      - cluster
      - differences
      - ending
      - existing_quota
      - held
      - name
      - notes
      - site_change
      - unkeepable
      - version
    WhatRuns:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/RunningWorkload'
          description: Top-level owners, bare pods and claims, the largest first.
        needed:
          type: object
          additionalProperties:
            type: string
          description: For the keys that fall short, the smallest totals that admit
            every wanted pod.
        as_of:
          type: string
          format: date-time
          nullable: true
          description: 'Null: what runs is not known, and `results` is empty.'
        message:
          type: string
          nullable: true
          description: Why it is not known.
      required:
      - as_of
      - message
      - needed
      - results
    Withdrawal:
      type: object
      properties:
        version:
          type: integer
          minimum: 0
          description: The version that you saw. If the request has changed since,
            the answer is a 409.
        comment:
          type: string
          maxLength: 4000
      additionalProperties: false
    WorkerHealth:
      type: object
      properties:
        stale:
          type: boolean
        seen_at:
          type: string
          format: date-time
          nullable: true
      required:
      - seen_at
      - stale
    Workload:
      type: object
      properties:
        kind:
          type: string
        namespace:
          type: string
        name:
          type: string
        replicas:
          type: integer
        running:
          type: boolean
          description: A workload of this kind and name is there already, and this
            replaces it.
        max_replicas:
          type: integer
          nullable: true
          description: 'How many of this alone would fit. Null: no bound.'
        stopped_by:
          enum:
          - quota
          - must-specify
          - limit-range
          - invalid
          - null
          type: string
          x-spec-enum-id: feb036382671e0a0
          nullable: true
        blocked_by:
          type: array
          items:
            $ref: '#/components/schemas/QuotaKey'
        message:
          type: string
        charges:
          type: array
          items:
            $ref: '#/components/schemas/Charge'
        rollout:
          allOf:
          - $ref: '#/components/schemas/Rollout'
          nullable: true
      required:
      - blocked_by
      - charges
      - kind
      - max_replicas
      - message
      - name
      - namespace
      - replicas
      - rollout
      - running
      - stopped_by
    Workloads:
      type: object
      properties:
        profile:
          type: string
          maxLength: 253
        cluster:
          type: string
          nullable: true
          description: By default, the site's usual one.
          maxLength: 253
        manifest:
          oneOf:
          - type: string
          - type: object
            additionalProperties: {}
          - type: array
            items:
              type: object
              additionalProperties: {}
          description: Every object is taken to be in the Profile's namespace.
        overrides:
          oneOf:
          - type: string
          - type: object
            additionalProperties: {}
          - type: array
            items:
              type: object
              additionalProperties: {}
          description: 'Laid over it first: a KnativeServing or KnativeEventing, or
            its resources list.'
        running:
          type: boolean
          default: false
          description: 'They run already, and their pods restart: the rolling update
            must fit.'
      required:
      - manifest
      - profile
      additionalProperties: false
  securitySchemes:
    apiKey:
      type: apiKey
      in: header
      name: X-API-Key
    token:
      type: http
      scheme: bearer
