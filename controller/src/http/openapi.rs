//! Routes and their OpenAPI description, which are added together so that neither can lack the other.

use std::sync::Arc;

use axum::handler::Handler;
use axum::http::Method;
use axum::routing::{MethodFilter, get, on};
use axum::{Json, Router};
use gatec_fleet::Problem;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Value, json};

use super::App;

const PATH: &str = "/api/v1/openapi.json";
const JSON: &str = "application/json";

type Describe = fn(&mut SchemaGenerator) -> Schema;

/// Who may call. This describes; the handler's `Agent` or `Reader` argument enforces.
#[derive(Clone, Copy)]
pub enum Access {
    Anyone,
    Agent,
    Reader,
}

pub struct Operation {
    method: Method,
    path: &'static str,
    access: Access,
    summary: &'static str,
    query: Option<Describe>,
    header: Option<&'static str>,
    body: Option<(&'static str, Describe)>,
    answer: (&'static str, Describe),
}

impl Operation {
    /// Its answer is plain text, unless another is named.
    pub fn get(path: &'static str, access: Access, summary: &'static str) -> Operation {
        let answer = ("text/plain", SchemaGenerator::subschema_for::<String> as Describe);
        Operation { method: Method::GET, path, access, summary, query: None, header: None, body: None, answer }
    }

    pub fn post(path: &'static str, access: Access, summary: &'static str) -> Operation {
        Operation { method: Method::POST, ..Operation::get(path, access, summary) }
    }

    /// Each field of `Q` is a parameter.
    pub fn query<Q: JsonSchema>(self) -> Operation {
        Operation { query: Some(Q::json_schema), ..self }
    }

    /// One that a request may have.
    pub fn header(self, name: &'static str) -> Operation {
        Operation { header: Some(name), ..self }
    }

    pub fn takes<B: JsonSchema>(self, media_type: &'static str) -> Operation {
        Operation { body: Some((media_type, SchemaGenerator::subschema_for::<B>)), ..self }
    }

    pub fn answers<A: JsonSchema>(self) -> Operation {
        self.answers_as::<A>(JSON)
    }

    pub fn answers_as<A: JsonSchema>(self, media_type: &'static str) -> Operation {
        Operation { answer: (media_type, SchemaGenerator::subschema_for::<A>), ..self }
    }

    fn describe(&self, schemas: &mut SchemaGenerator) -> Value {
        let query = self.query.map(|describe| describe(schemas).to_value()).unwrap_or_default();
        let parameter = |(name, schema): (&String, &Value)| {
            let required = query["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
            let description = schema["description"].as_str().unwrap_or_default();
            json!({"name": name, "in": "query", "required": required, "description": description, "schema": schema})
        };
        let mut parameters = Vec::from_iter(query["properties"].as_object().into_iter().flatten().map(parameter));
        parameters.extend(self.header.map(|name| json!({"name": name, "in": "header", "schema": {"type": "string"}})));
        let mut content = |(media_type, describe): (&str, Describe)| json!({media_type: {"schema": describe(schemas)}});
        let name = self.path.trim_start_matches("/api/v1").replace(['/', '.'], "_");
        let mut operation = json!({
            "operationId": format!("{}{name}", self.method.as_str().to_lowercase()),
            "summary": self.summary,
            "security": match self.access {
                Access::Anyone => json!([]),
                Access::Agent => json!([{"agent": []}]),
                Access::Reader => json!([{"reader": []}]),
            },
            "parameters": parameters,
            "responses": {
                "200": {"description": "Success", "content": content(self.answer)},
                "default": {"description": "Failure", "content": content((JSON, SchemaGenerator::subschema_for::<Problem>))},
            },
        });
        if let Some(body) = self.body {
            operation["requestBody"] = json!({"required": true, "content": content(body)});
        }
        operation
    }
}

#[derive(Default)]
pub struct Routes {
    router: Router<Arc<App>>,
    operations: Vec<Operation>,
}

impl Routes {
    pub fn add<T: 'static>(mut self, operation: Operation, handler: impl Handler<T, Arc<App>>) -> Routes {
        let method = MethodFilter::try_from(operation.method.clone()).expect("it is GET or POST");
        self.router = self.router.route(operation.path, on(method, handler));
        self.operations.push(operation);
        self
    }

    pub fn with(self, more: fn(Routes) -> Routes) -> Routes {
        more(self)
    }

    /// With one more route, which serves the description.
    pub fn finish(mut self) -> Router<Arc<App>> {
        self.operations.push(Operation::get(PATH, Access::Anyone, "This description").answers::<Value>());
        let settings = SchemaSettings::draft2020_12().with(|it| it.definitions_path = "/components/schemas".into());
        let (mut schemas, mut paths) = (settings.into_generator(), json!({}));
        for operation in &self.operations {
            paths[operation.path][operation.method.as_str().to_lowercase()] = operation.describe(&mut schemas);
        }
        let bearer = |description| json!({"type": "http", "scheme": "bearer", "description": description});
        let document = json!({
            "openapi": "3.1.0",
            "info": {"title": "gatec controller", "version": env!("CARGO_PKG_VERSION")},
            "paths": paths,
            "components": {
                "schemas": schemas.take_definitions(true),
                "securitySchemes": {
                    "agent": bearer("GATEC_TOKEN, or a service-account token for the audience `gatec`"),
                    "reader": bearer("GATEC_ADMIN_TOKEN, or a Kubernetes token that may list events.gatec.dev"),
                },
            },
        });
        let document = Arc::new(document);
        self.router.route(PATH, get(async move || Json(Value::clone(&document))))
    }
}
