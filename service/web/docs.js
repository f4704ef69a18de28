// Starts Swagger UI. Left to itself, it would show the description to a validator on the internet.

SwaggerUIBundle({ url: "openapi.json", dom_id: "#docs", deepLinking: true, validatorUrl: null });
