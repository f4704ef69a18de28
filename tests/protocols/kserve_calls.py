"""Run by an interpreter that has KServe: `python kserve_calls.py URL MODEL COLUMNS`.

It prints what KServe's client made of each reply, as JSON.
"""

import asyncio
import json
import sys

import httpx
import numpy as np
from kserve import InferenceRESTClient, InferInput, InferRequest, RESTConfig
from kserve.protocol.infer_type import RequestedOutput
from kserve.utils.numpy_codec import from_np_dtype


def tensor(name, values, binary):
    array = np.array(values, object if isinstance(values[0], str) else None)
    made = InferInput(name, list(array.shape), from_np_dtype(array.dtype))
    made.set_data_from_numpy(array, binary_data=binary)
    return made


async def calls(url, model, columns):
    async def infer(columns, binary, **fields):
        inputs = [tensor(name, values, binary) for name, values in columns.items()]
        request = InferRequest(model, inputs, request_id="7", **fields)
        try:
            reply = await client.infer(url, request, model_name=model)
        except httpx.HTTPStatusError as error:
            return {"status": error.response.status_code, **error.response.json()}
        outputs = {output.name: output.as_numpy().tolist() for output in reply.outputs}
        return {"name": reply.model_name, "id": reply.id, **reply.parameters, **outputs}

    ends = [RequestedOutput("lower", {"binary_data": True}), RequestedOutput("upper")]
    async with InferenceRESTClient(RESTConfig(protocol="v2")) as client:
        return {
            "probes": [
                await client.is_server_live(url),
                await client.is_server_ready(url),
                await client.is_model_ready(url, model),
                await client.is_model_ready(url, "absent"),
            ],
            "json": await infer(columns, False),
            "binary": await infer(columns, True),
            "interval": await infer(columns, True, request_outputs=ends, parameters={"level": 0.8}),
            "refused": await infer(columns, True, parameters={"extrapolation": "error"}),
        }


if __name__ == "__main__":
    print(json.dumps(asyncio.run(calls(sys.argv[1], sys.argv[2], json.loads(sys.argv[3])))))
