"""Answers questions about a shop's policies, with LlamaIndex."""

from pathlib import Path

from llama_index.core import SimpleDirectoryReader, VectorStoreIndex
from llama_index.embeddings.openai import OpenAIEmbedding
from llama_index.llms.openai import OpenAI

documents = SimpleDirectoryReader(Path(__file__).parent.parent / "policies").load_data()
embeddings = OpenAIEmbedding(model="text-embedding-3-small")
index = VectorStoreIndex.from_documents(documents, embed_model=embeddings)
query_engine = index.as_query_engine(llm=OpenAI(model="gpt-4o-mini"), similarity_top_k=1)
