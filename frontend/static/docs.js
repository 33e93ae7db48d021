// Without a validator, Swagger UI contacts no other site.
window.SwaggerUIBundle({ url: "/openapi.json", dom_id: "#swagger", validatorUrl: null });
